from contextlib import contextmanager

import dj_database_url
from django.conf import settings
from django.db.transaction import atomic, on_commit
from scenarios import URL, run
from weave_outbox import emit

settings.configure(DATABASES={alias: dj_database_url.parse(URL) for alias in ("default", "other")})


@contextmanager
def transaction():
    with atomic():
        yield emit


def emit_to(database, atomic_on):
    def attempt(event):
        with atomic(using=atomic_on):
            emit(**event, using=database)

    return attempt


def after_commit(event):
    with atomic():
        on_commit(lambda: emit(**event))


run(
    transaction,
    inside={"another database": emit_to("other", atomic_on="other")},
    outside={
        "no atomic": lambda event: emit(**event),
        "on_commit": after_commit,
        "atomic on another database": emit_to("default", atomic_on="other"),
        "atomic on the default database": emit_to("other", atomic_on="default"),
    },
)
