"""More tests for the example project, of what weave_outbox.testing promises."""

from contextlib import suppress

from django.db import transaction
from django.test import TestCase, TransactionTestCase
from weave_outbox import NoTransactionError, emit
from weave_outbox.testing import CommittedEvents, emitted

EVENT = {"scope": "default/cus_1/live", "type": "a.b", "idempotency_key": "k", "create_scope": True}


def emit_and_abandon_one(data):
    with transaction.atomic():
        with suppress(ZeroDivisionError), transaction.atomic():
            emit(**EVENT, data="abandoned")
            raise ZeroDivisionError
        event_id = emit(**EVENT, data=data, ordering_key="o", tags=["t"])
    return [(event_id, EVENT["scope"], "a.b", data, "k", "o", ["t"])]


class InTestCase(TestCase):
    def test_the_test_s_own_transaction_does_not_hide_a_missing_atomic(self):
        with self.assertRaises(NoTransactionError):
            emit(**EVENT, data={})
        self.assertEqual(emitted(), [])

    def test_only_what_was_kept_is_listed(self):
        self.assertEqual(emit_and_abandon_one({"big": 2**70 + 1}), emitted())


# Every test uses one key for different data, so it fails if an earlier one has left its event behind.
class InTransactionTestCase(CommittedEvents, TransactionTestCase):
    def setUp(self):
        self.assertEqual(self.committed(), [])

    def test_one(self):
        self.assertEqual(emit_and_abandon_one("one"), self.committed())

    def test_two(self):
        self.assertEqual(emit_and_abandon_one("two"), self.committed())

    def test_emitted_does_not_pretend_that_nothing_happened(self):
        with self.assertRaisesMessage(RuntimeError, "CommittedEvents"):
            emitted()
