"""Emits Weave Outbox events in a Django transaction. Copy this folder next to manage.py."""

import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections

_EMIT = """
    select weave.emit(
        scope => %(scope)s::text,
        type => %(type)s::text,
        data => %(data)s::text::json,
        idempotency_key => %(idempotency_key)s::text,
        ordering_key => %(ordering_key)s::text,
        create_scope => %(create_scope)s::boolean,
        tags => %(tags)s::text[],
        traceparent => %(traceparent)s::text
    )
"""


class NoTransactionError(RuntimeError):
    """The event would have committed by itself, so nothing was stored."""


def emit(
    *,
    scope,
    type,
    data,
    idempotency_key=None,
    ordering_key=None,
    create_scope=False,
    tags=None,
    traceparent=None,
    using=DEFAULT_DB_ALIAS,
):
    """Adds an event to the open `atomic` block of the database `using`.

    Returns the event's id, or None if create_scope met a deleted customer.
    """
    connection = connections[using]
    # TestCase wraps each test in blocks that production does not have, so those do not count.
    if all(getattr(block, "_from_testcase", False) for block in connection.atomic_blocks):
        raise NoTransactionError(
            f"No transaction is open on the database {using!r}. "
            f"Emit inside `with transaction.atomic(using={using!r}):`."
        )
    parameters = {
        "scope": scope,
        "type": type,
        "data": json.dumps(data, default=_to_json, allow_nan=False, ensure_ascii=False),
        "idempotency_key": idempotency_key,
        "ordering_key": ordering_key,
        "create_scope": create_scope,
        "tags": tags,
        "traceparent": traceparent,
    }
    with connection.cursor() as cursor:
        cursor.execute(_EMIT, parameters)
        return cursor.fetchone()[0]


def _to_json(value):
    """Writes what JSON has no type for as a string, so that no receiver rounds it."""
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise ValueError(f"Event data cannot hold {value}. Send None or a string.")
        return format(value, "f")
    if isinstance(value, datetime) and value.utcoffset() is None:
        raise ValueError("A datetime in event data needs a time zone. Set its tzinfo.")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"Event data cannot hold a {type(value).__name__}. Convert it to JSON's types.")
