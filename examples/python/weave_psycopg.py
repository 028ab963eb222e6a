"""Emits Weave Outbox events in a psycopg 3 transaction. Copy this file into your application."""

import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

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


def emit(connection, **event):
    """Adds an event to the connection's open transaction. _parameters lists the arguments.

    Returns the event's id, or None if create_scope met a deleted customer.
    """
    if connection.pgconn.pipeline_status:
        with connection.pipeline():
            pass  # This waits for the pipeline's statements, so that the status is up to date.
    _require_transaction(connection)
    with connection.cursor(row_factory=tuple_row) as cursor:
        cursor.execute(_EMIT, _parameters(**event))
        return cursor.fetchone()[0]


async def emit_async(connection, **event):
    """The same as emit, for an AsyncConnection."""
    if connection.pgconn.pipeline_status:
        async with connection.pipeline():
            pass
    _require_transaction(connection)
    async with connection.cursor(row_factory=tuple_row) as cursor:
        await cursor.execute(_EMIT, _parameters(**event))
        return (await cursor.fetchone())[0]


def _require_transaction(connection):
    # Without autocommit, psycopg would begin a new transaction for an emit that came after a rollback.
    if connection.info.transaction_status not in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
        raise NoTransactionError("No transaction is open. Emit inside `with connection.transaction():`.")


def _parameters(
    *,
    scope,
    type,
    data,
    idempotency_key=None,
    ordering_key=None,
    create_scope=False,
    tags=None,
    traceparent=None,
):
    return {
        "scope": scope,
        "type": type,
        "data": json.dumps(data, default=_to_json, allow_nan=False, ensure_ascii=False),
        "idempotency_key": idempotency_key,
        "ordering_key": ordering_key,
        "create_scope": create_scope,
        "tags": tags,
        "traceparent": traceparent,
    }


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
