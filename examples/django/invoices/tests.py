from decimal import Decimal

from django.test import TestCase

from invoices.models import Invoice
from weave_outbox.testing import emitted


class SettlingTests(TestCase):
    def test_settling_emits_an_event(self):
        invoice = Invoice.objects.create(total=Decimal("19.90"))
        invoice.settle()

        [event] = emitted()
        self.assertEqual(event.type, "invoice.settled")
        self.assertEqual(event.data, {"id": invoice.id, "total": "19.90"})
