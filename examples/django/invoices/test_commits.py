from decimal import Decimal

from django.test import TransactionTestCase

from invoices.models import Invoice
from weave_outbox.testing import CommittedEvents


class CommitTests(CommittedEvents, TransactionTestCase):
    def test_settling_commits_an_event(self):
        Invoice.objects.create(total=Decimal("19.90")).settle()

        self.assertEqual([event.type for event in self.committed()], ["invoice.settled"])
