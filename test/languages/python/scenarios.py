"""What every Python recipe is put through. recipes.test.ts checks the report and the database."""

import json
import os
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from uuid import UUID

URL = os.environ["DATABASE_URL"]
SCOPE = os.environ["SCOPE"]

DATA = {
    "decimal": Decimal("12345678901234567890.10"),
    "uuid": UUID("0b0e7a52-6f0c-4c56-9d0b-3f1c6f3f7a11"),
    "time": datetime(2026, 10, 20, 9, 30, 0, 123456, timezone(timedelta(hours=2))),
    "big": 2**70 + 1,
    "text": "é😀 ' \" \\ %s :name $1 \0",
}
BAD_DATA = {
    "NaN": float("nan"),
    "infinity": float("inf"),
    "decimal NaN": Decimal("NaN"),
    "time without a zone": datetime(2026, 10, 20, 9, 30),
    "set": {1},
}
STRAY = {"scope": SCOPE, "type": "must.not.be.stored", "data": {}}


class Abandon(Exception):
    pass


def outcome(attempt):
    try:
        attempt()
    except Exception as error:
        return type(error).__name__
    return "accepted"


def run(transaction, inside, outside):
    """`transaction()` yields an emit function. The other two map names to functions of an event."""
    full = {
        "scope": SCOPE,
        "type": "every.option",
        "data": DATA,
        "idempotency_key": "once é",
        "ordering_key": "in turn",
        "tags": ["order:1", 'a,"b"}'],
        "traceparent": os.environ["TRACEPARENT"],
    }
    report = {}
    with transaction() as emit:
        report["bad_data"] = {
            name: outcome(lambda: emit(**STRAY | {"data": [value]})) for name, value in BAD_DATA.items()
        }
        event_id = emit(**full)
        assert isinstance(event_id, UUID)
        report["id"] = str(event_id)
    with transaction() as emit:
        report["repeated_id"] = str(emit(**full))
        others = ["text", None, date(2026, 10, 20), Decimal("1E+2")]
        emit(scope=os.environ["NEW_SCOPE"], type="new.customer", data=others, create_scope=True, tags=[])
        deleted = emit(**STRAY | {"scope": os.environ["DELETED_SCOPE"], "create_scope": True})
        report["deleted_has_id"] = deleted is not None
    with suppress(Abandon), transaction() as emit:
        report["rolled_back_id"] = str(emit(**STRAY))
        raise Abandon
    for name, attempt in inside.items():
        attempt({"scope": SCOPE, "type": "also.inside", "data": name})
    report["outside"] = {name: outcome(lambda: attempt(STRAY)) for name, attempt in outside.items()}
    print(json.dumps(report))
