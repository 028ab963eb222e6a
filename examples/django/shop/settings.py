DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = []

# What follows is what a project of your own needs.
import dj_database_url

DATABASES = {"default": dj_database_url.config()}
INSTALLED_APPS += ["weave_outbox", "invoices"]
