// Runs after the docs' program, on the parts of the API that generators find hard.
package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"strings"

	api "example.com/shop/weaveapi"
)

const d = "default"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func authorize(_ context.Context, request *http.Request) error {
	request.Header.Set("Authorization", "Bearer "+os.Getenv("WEAVE_ACCESS_TOKEN"))
	return nil
}

func main() {
	ctx := context.Background()
	client := must(api.NewClientWithResponses(os.Getenv("WEAVE_BASE_URL"), api.WithRequestEditorFn(authorize)))

	var auth api.UrlSubscriptionRequestInput_Auth
	check(auth.FromBasicAuthRequestInput(api.BasicAuthRequestInput{Type: "basic", Username: "u", Password: new("p")}))
	var request api.SaveSubscriptionInput
	check(request.FromUrlSubscriptionRequestInput(api.UrlSubscriptionRequestInput{
		Name:           "rich",
		Url:            os.Getenv("RECEIVER_URL"),
		EventTypes:     []string{"big"},
		Filter:         &map[string]any{"n": map[string]any{"$gte": 1}},
		Metadata:       &map[string]string{"team": "é"},
		Auth:           &auth,
		Retry:          &api.UrlSubscriptionRequestInputRetry{GiveUpSeconds: new(2591999.001)},
		TimeoutSeconds: new(5.0),
	}))
	saved := must(client.SaveSubscriptionWithResponse(ctx, d, d, d, request)).JSON201
	must(client.UpdateSubscriptionWithResponse(ctx, d, d, d, "rich", api.SubscriptionEditInput{Ordered: new(true)}))
	removal := strings.NewReader(`{"timeout_seconds": null}`)
	edited := must(client.UpdateSubscriptionWithBodyWithResponse(ctx, d, d, d, "rich", "application/json", removal)).JSON200

	big := api.EventRequestInput{Type: "big", Data: json.RawMessage(`{"n":1180591620717411303425}`)}
	must(client.EmitEventWithResponse(ctx, d, d, d, big))
	event := must(client.ListEventsWithResponse(ctx, d, d, d, &api.ListEventsParams{Type: new("big")})).JSON200.Items[0]
	closed := must(client.ListDeliveriesWithResponse(ctx, d, d, d, &api.ListDeliveriesParams{Closed: new(true)}))
	states := api.ListSubscriptionHealthParams{State: new("paused,disabled")}
	paused := must(client.ListSubscriptionHealthWithResponse(ctx, d, d, d, &states))
	refused := must(client.EmitEventWithResponse(ctx, d, d, d, api.EventRequestInput{Type: "a,b", Data: 1}))
	problem := refused.ApplicationproblemJSONDefault

	check(json.NewEncoder(os.Stdout).Encode(map[string]any{
		"secret":                saved.Secret,
		"username":              must(edited.Auth.AsShownBasicAuth()).Username,
		"give_up_seconds":       must(edited.Retry.AsRetryBackoff()).GiveUpSeconds,
		"data":                  string(event.Data),
		"subscription_of_event": (*event.Deliveries)[0].SubscriptionName,
		"closed":                len(closed.JSON200.Items),
		"paused":                len(paused.JSON200.Items),
		"problem":               []any{problem.Status, problem.Code, problem.Diagnostics[0].Path},
	}))
}
