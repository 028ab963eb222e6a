"""Lets a Django test see the events that the code under test has emitted."""

import json
from collections import namedtuple

from django.db import DEFAULT_DB_ALIAS, connections

Event = namedtuple("Event", "id scope type data idempotency_key ordering_key tags")


def emitted(using=DEFAULT_DB_ALIAS):
    """The events of the open transaction, oldest first. In a TestCase, they include setUpTestData's."""
    # An empty list would let a test that expects no events pass whatever had happened.
    if not connections[using].in_atomic_block:
        raise RuntimeError("emitted() needs a TestCase. In a TransactionTestCase, use CommittedEvents.")
    return _read(
        using, "select id, scope, type, data::text, idempotency_key, ordering_key, tags from weave.emitted()"
    )


class CommittedEvents:
    """A mixin for every TransactionTestCase or LiveServerTestCase that emits.

    Django empties only its own tables after such a test, so this removes the events. Otherwise their
    idempotency keys would stay in use. It can reach Weave's tables because the test's login installed them.
    """

    weave_database = DEFAULT_DB_ALIAS

    def committed(self):
        """The events that this test has stored, oldest first."""
        return _read(
            self.weave_database,
            """
            select
                e.id, concat_ws('/', t.name, p.name, n.name), e.type, e.data::text,
                e.idempotency_key, e.ordering_key, coalesce(e.tags, '{}')
            from weave.events e
            join weave.tenants t on t.id = e.tenant_id
            join weave.projects p on p.id = e.project_id
            join weave.environments n on n.id = e.environment_id
            order by e.id
            """,
        )

    def run(self, result=None):
        # Not in setUp, which a test case may replace without calling super().
        self.addCleanup(self._delete_events)
        return super().run(result)

    def _delete_events(self):
        with connections[self.weave_database].cursor() as cursor:
            cursor.execute("delete from weave.events")


def _read(using, query):
    with connections[using].cursor() as cursor:
        cursor.execute(query)
        events = [Event(*row) for row in cursor.fetchall()]
    return [event._replace(data=json.loads(event.data)) for event in events]
