"""Runs after the docs' program, on the parts of the API that generators find hard."""

import json
import os

from weave_api import AuthenticatedClient, models
from weave_api.api.default import (
    update_subscription,
    emit_event,
    list_deliveries,
    list_events,
    list_subscription_health,
    save_subscription,
)

client = AuthenticatedClient(os.environ["WEAVE_BASE_URL"], token=os.environ["WEAVE_ACCESS_TOKEN"])


def call(operation, **arguments):
    return operation.sync("default", "default", "default", client=client, **arguments)


saved = call(
    save_subscription,
    body=models.UrlSubscriptionRequestInput(
        name="rich",
        url=os.environ["RECEIVER_URL"],
        event_types=["big"],
        filter_=models.UrlSubscriptionRequestInputFilter.from_dict({"n": {"$gte": 1}}),
        metadata=models.UrlSubscriptionRequestInputMetadata.from_dict({"team": "é"}),
        auth=models.BasicAuthRequestInput(type_="basic", username="u", password="p"),
        retry=models.UrlSubscriptionRequestInputRetry(give_up_seconds=2591999.001),
        ordered=True,
        timeout_seconds=5,
    ),
)
edited = call(update_subscription, id="rich", body=models.SubscriptionEditInput(timeout_seconds=None))
call(emit_event, body=models.EventRequestInput(type_="big", data={"n": 2**70 + 1}))
[event] = call(list_events, type_="big").items
problem = call(emit_event, body=models.EventRequestInput(type_="a,b", data=1))

report = {
    "secret": saved.secret,
    "username": edited.auth.username,
    "give_up_seconds": edited.retry.give_up_seconds,
    "data": json.dumps(event.data, separators=(",", ":")),
    "subscription_of_event": event.deliveries[0].subscription_name,
    "closed": len(call(list_deliveries, closed=True).items),
    "paused": len(call(list_subscription_health, state="paused,disabled").items),
    "problem": [problem.status, problem.code, problem.diagnostics[0].path],
}
print(json.dumps(report))
