from django.db import models, transaction

from weave_outbox import emit


class Invoice(models.Model):
    total = models.DecimalField(max_digits=12, decimal_places=2)
    settled = models.BooleanField(default=False)

    def settle(self):
        with transaction.atomic():
            self.settled = True
            self.save()
            emit(
                scope="default/default/default",
                type="invoice.settled",
                data={"id": self.id, "total": self.total},
            )
