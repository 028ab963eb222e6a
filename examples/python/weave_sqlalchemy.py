"""Emits Weave Outbox events in a SQLAlchemy 2 transaction. Copy this file into your application."""

import json
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

from sqlalchemy import Connection, Uuid, text
from sqlalchemy.orm import Session, scoped_session

_EMIT = text("""
    select weave.emit(
        scope => cast(:scope as text),
        type => cast(:type as text),
        data => cast(cast(:data as text) as json),
        idempotency_key => cast(:idempotency_key as text),
        ordering_key => cast(:ordering_key as text),
        create_scope => cast(:create_scope as boolean),
        tags => cast(:tags as text[]),
        traceparent => cast(:traceparent as text)
    ) as id
""").columns(id=Uuid)


class NoTransactionError(RuntimeError):
    """The event would have committed by itself, so nothing was stored."""


def emit(
    session,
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
    """Adds an event to the open transaction of a Session or a Connection.

    Returns the event's id, or None if create_scope met a deleted customer.
    With asyncio, call `await session.run_sync(emit, scope=..., type=..., data=...)`.
    """
    connection = _connection_in_transaction(session)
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
    return connection.execute(_EMIT, parameters).scalar_one()


def _connection_in_transaction(session):
    if isinstance(session, scoped_session):
        session = session()
    if not isinstance(session, (Session, Connection)):
        raise NoTransactionError("Pass a Session or a Connection. With asyncio, use its run_sync.")
    # SQLAlchemy would begin a new transaction for an emit that came after a rollback.
    if not session.in_transaction():
        raise NoTransactionError("No transaction is open. Emit inside `with session.begin():`.")
    connection = session.connection() if isinstance(session, Session) else session
    # At the AUTOCOMMIT level SQLAlchemy still reports a transaction. Only the driver knows better.
    if connection.connection.dbapi_connection.autocommit:
        raise NoTransactionError("This connection is in AUTOCOMMIT. Emit at another isolation level.")
    return connection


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
