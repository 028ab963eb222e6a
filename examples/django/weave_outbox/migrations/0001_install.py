"""Installs Weave Outbox in a database that does not have it, such as the one that Django makes for tests."""

from pathlib import Path

from django.db import migrations

# The entry of DATABASES that holds Weave.
ALIAS = "default"


def install(apps, schema_editor):
    if schema_editor.connection.alias == ALIAS:
        # `weave migrate --print-sql` writes this file. It does nothing where Weave is already installed.
        sql = Path(__file__).with_name("weave.sql").read_text(encoding="utf-8")
        schema_editor.execute(sql, params=None)


class Migration(migrations.Migration):
    operations = [migrations.RunPython(install, migrations.RunPython.noop)]
