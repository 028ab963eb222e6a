// What the recorded installation goes through. Each subscription is named for the state that it ends in,
// and has an event type and a path of the same name.
import { randomUUID } from "node:crypto";
import { eventually, hang, shortLeases } from "../../harness/index.ts";

const once = { retry: { delays_seconds: [] } };
// No retry falls due while this runs.
const patient = { retry: { initial_seconds: 120 } };

/** `weave` is an installation of the old release, with no dispatcher. Returns its tokens and secrets. */
export async function liveThroughHistory(weave, receiver) {
  const { T, P, E, ok } = weave;
  const answers = new Map();
  receiver.handler = (request, response) => answers.get(request.url)?.(request, response) ?? 204;
  const answer = (path, status) =>
    answers.set(`/${path}`, typeof status === "number" ? () => status : status);
  const secrets = {};
  const tokens = { admin: weave.token };
  let events = 0;

  async function byUrl(name, options = {}, path = name, client = weave) {
    const url = `${receiver.url}/${path}`;
    const saved = await client.subscribeByUrl(receiver, {
      name,
      url,
      event_types: [name],
      ...patient,
      ...options,
    });
    secrets[name] = [saved.secret];
    return saved;
  }
  const reviewed = (name, options = {}, token?) =>
    weave.subscribe(
      receiver,
      { name, path: `/${name}/reviewed`, event_types: [name], ...patient, ...options },
      token,
    );
  const emit = (type, more = {}) => weave.emit(type, { n: ++events }, more);
  const reaches = (subscription, status, count = 1) => weave.until({ subscription, status }, count);
  const act = (name, action, body?) => ok("POST", `${E}/subscriptions/${name}/${action}`, body);
  const mend = ({ id }, remedy) => ok("POST", `${E}/deliveries/${id}/${remedy}`);
  const revoke = ({ binding_id }) => ok("POST", `${E}/connection-source-bindings/${binding_id}/revoke`);
  /** A subscription whose one delivery has met this answer and come to this status. */
  async function settled(name, status, reply, options = {}, path = name) {
    answer(path, reply);
    const saved = await byUrl(name, options, path);
    await emit(name);
    return { ...saved, delivery: (await reaches(name, status))[0] };
  }
  async function queued(name, options = {}, path = name) {
    const saved = await byUrl(name, options, path);
    await emit(name);
    return saved;
  }
  async function customer(project, environment = "live") {
    const { id: project_id } = await ok("POST", `${T}/projects`, { name: project });
    const made = await ok("POST", `${T}/projects/${project}/environments`, { name: environment });
    return weave.at({ project_id, environment_id: made.id });
  }
  async function killDispatcherDuring(...names) {
    const dispatcher = await weave.startDispatcher(shortLeases);
    await eventually(() => names.every((name) => receiver.requests.some(({ url }) => url === `/${name}`)));
    await dispatcher.kill();
  }

  // Leases that run out, and a delivery that passes its give-up point untried.
  answer("exhausted", hang);
  answer("unknown", hang);
  await queued("expired", { retry: { give_up_seconds: 0.01 } });
  await queued("exhausted", once);
  await queued("unknown", { retry: { give_up_seconds: 7 }, rate_limit_per_second: 0.1 });
  await killDispatcherDuring("exhausted", "unknown");
  const dispatcher = await weave.startDispatcher({ WEAVE_DISPATCH_POLL_MS: "100" });
  for (const name of ["expired", "exhausted", "unknown"]) await reaches(name, "incident");

  await ok("PUT", `${T}/operational-events`, { scope: { project: "default", environment: "default" } });
  await byUrl("operations", { event_types: ["weave.destination.paused"] });

  await settled("delivered", "delivered", 204);
  await act("delivered", "test");
  await settled("rejected", "incident", 500, once);
  await settled("unreachable", "incident", (_, response) => response.destroy(), once);
  await mend((await settled("closed", "incident", 500, once)).delivery, "close");
  await settled("retrying", "retry", 503);
  await mend((await settled("resent", "delivered", 204)).delivery, "resend");
  const resendFailed = await settled("resend-failed", "delivered", 204);
  answer("resend-failed", 409);
  await mend(resendFailed.delivery, "resend");
  const resendQueued = await settled("resend-queued", "delivered", 204);
  const retryQueued = await settled("retry-queued", "incident", 500, once);

  for (const [name, options, head] of [
    ["behind-incident", once, "incident"],
    ["behind-retry", patient, "retry"],
  ]) {
    answer(name, 500);
    await byUrl(name, { ...options, ordered: true });
    for (let n = 0; n < 3; n++) await emit(name, { ordering_key: "order-1" });
    await reaches(name, head);
    await eventually(async () => (await reaches(name, "pending", 2)).every(({ blocked_by }) => blocked_by));
  }

  await settled("gone", "retry", 410);
  answer("failing", 500);
  await byUrl("failing");
  for (let n = 1; n <= 5; n++) await emit("failing").then(() => reaches("failing", "retry", n));

  // New URLs, and replays to a new revision.
  await settled("moved", "retry", 500, {}, "moved/old");
  await byUrl("moved");
  await reaches("moved", "delivered");
  await settled("moved-twice", "retry", 500, {}, "moved-twice/old");
  answer("moved-twice/wrong", 500);
  await byUrl("moved-twice", {}, "moved-twice/wrong");
  await reaches("moved-twice", "incident");
  await reaches("moved-twice", "retry");
  await settled("parked-on-old-url", "incident", 500, once, "parked-on-old-url/old");
  await byUrl("parked-on-old-url");
  await settled("replayed-incident", "incident", 500, once, "replayed-incident/old");
  await settled("replayed-delivered", "delivered", 204, {}, "replayed-delivered/old");
  for (const [name, count] of [
    ["replayed-incident", 1],
    ["replayed-delivered", 2],
  ]) {
    await byUrl(name);
    await act(name, "replay", {});
    await reaches(name, "delivered", count);
  }
  await settled("replay-after-delivery", "delivered", 204, {}, "replay-after-delivery/old");

  await byUrl("disabled-parked");
  await act("disabled-parked", "pause");
  await emit("disabled-parked");
  await act("disabled-parked", "disable");
  await act("disabled-parked", "resume");
  await reaches("disabled-parked", "incident");

  const purged = await customer("purged");
  await byUrl("purged", {}, "purged", purged);
  await purged.emit("purged");
  await ok("DELETE", purged.P);
  await eventually(() => dispatcher.output().includes("purged a deleted scope"));
  await reaches("resend-failed", "incident");
  await reaches("operations", "delivered", 2);
  await dispatcher.stop();
  await weave.db.sql(
    "update weave.flows set probe_at = now() + interval '2 minutes' where probe_at is not null",
  );

  answer("leased", hang);
  await queued("leased");
  await killDispatcherDuring("leased");

  // From here on, no dispatcher runs.
  await mend(resendQueued.delivery, "resend");
  await mend(retryQueued.delivery, "retry");
  await byUrl("pending", { headers: { "X-Api-Key": "from-the-receiver" }, rate_limit_per_second: 50 });
  const odd =
    '{"type":"pending","idempotency_key":"once","data":{"z":1.0,"big":12345678901234567890,"s":"é\\u0000"}}';
  await ok("POST", `${E}/events`, odd);
  await ok("DELETE", `${E}/events/${(await emit("pending")).id}`);
  await queued("plain", { format: "plain", statuses: [204], timeout_seconds: 12.5 });
  await queued("weave-format", { format: "weave" });
  await queued("svix", { envelope: false, header_prefix: "svix" });
  const { secret: retired } = await queued("rotated");
  const { secret: overlapping } = await act("rotated", "secret/rotate", { overlap_seconds: 0.01 });
  secrets.rotated = [overlapping, (await act("rotated", "secret/rotate", {})).secret];
  await queued("paused");
  await act("paused", "pause");

  await byUrl("moved-twice");
  await queued("on-replaced-url", {}, "on-replaced-url/old");
  await byUrl("on-replaced-url");
  await queued("new-options");
  await byUrl("new-options", { timeout_seconds: 9 });
  await queued("replay-while-queued");
  await queued("replay-on-replaced-url", {}, "replay-on-replaced-url/old");
  for (const name of ["replay-while-queued", "replay-on-replaced-url", "replay-after-delivery"]) {
    await byUrl(name, { timeout_seconds: 9 });
    await act(name, "replay", {});
  }

  await queued("disabled");
  await act("disabled", "disable");
  await queued("saved-again");
  await act("saved-again", "disable");
  await queued("saved-again");
  await revoke(await queued("revoked"));
  await revoke(await queued("revoked-earlier"));
  await queued("revoked-earlier");
  await queued("revoked-later");
  await revoke(await queued("revoked-later", { timeout_seconds: 9 }));

  // Reviewed connections.
  const connection = await weave.connect(receiver, { name: "partner" });
  const onPartner = { connection_revision_id: connection.id };
  const owner = await weave.member(["tenant_admin", "deployer", "viewer"]);
  const plainReviewed = await reviewed("reviewed", onPartner);
  const toRevoke = await reviewed("reviewed-revoked", onPartner);
  await reviewed("reviewed-disabled", onPartner);
  await reviewed("reviewed-ownerless", onPartner, owner.token);
  await reviewed("to-url", onPartner);
  for (const name of ["reviewed", "reviewed-revoked", "reviewed-disabled", "reviewed-ownerless", "to-url"]) {
    await emit(name);
  }
  await revoke(toRevoke);
  await act("reviewed-disabled", "disable");
  await ok("POST", `${T}/grants/${owner.grants[2].id}/revoke`, {});
  await queued("to-url");
  await queued("from-url");
  await reviewed("from-url", onPartner);

  const builtIn = ["run.transition", "definition.published", "activation.activated", "activation.retired"];
  await reviewed("built-in", { ...onPartner, event_types: builtIn });
  const run = randomUUID();
  await ok("POST", `${E}/runs/${run}/transitions`, { status: "running" });
  const definition = { kind: "workflow", name: "billing", version: "1.0.0", digest: "sha256:9f86d0" };
  const { id: version_id } = await ok("POST", `${P}/definitions`, definition);
  await ok("POST", `${E}/activations/${(await ok("POST", `${E}/activations`, { version_id })).id}/retire`);

  // Access.
  const granted = await queued("granted");
  await queued("granted", { timeout_seconds: 9 });
  for (const [name, resource] of Object.entries({
    byName: "granted",
    byRevision: granted.id,
    byDestination: granted.destination_id,
    byUrlConnection: granted.connection_revision_id,
    byConnection: plainReviewed.connection_revision_id,
  })) {
    tokens[name] = (await weave.member([{ role: "operator", resources: [resource] }])).token;
  }
  const issue = (more) => ok("POST", `${T}/tokens`, { principal_id: owner.id, ...more });
  const revokedToken = await issue({ name: "revoked" });
  await ok("POST", `${T}/tokens/${revokedToken.id}/revoke`);
  tokens.revoked = revokedToken.token;
  tokens.expired = (await issue({ expires_at: new Date(Date.now() + 1_000).toISOString() })).token;
  const leaver = await weave.member(["viewer"]);
  await ok("POST", `${T}/principals/${leaver.id}/deactivate`, {});
  tokens.deactivated = leaver.token;

  const link = (expires_in_seconds) =>
    ok("POST", `${E}/portal-links`, { event_types: ["portal"], expires_in_seconds });
  tokens.portal = (await link(86_400)).token;
  tokens.expiredPortal = (await link(1)).token;
  const revokedLink = await link(86_400);
  await ok("POST", `${E}/portal-links/${revokedLink.id}/revoke`);
  tokens.revokedPortal = revokedLink.token;
  await byUrl("portal", {}, "portal", weave.at({ token: tokens.portal }));
  await emit("portal");

  // Other scopes.
  const otherTenant = await weave.newTenant();
  const [kept, unpurged] = [await customer("customer"), await customer("customer", "unpurged")];
  for (const [name, client] of Object.entries({ "other-tenant": otherTenant, customer: kept, unpurged })) {
    await byUrl(name, { event_types: ["*"] }, name, client);
    await client.emit(name, { n: ++events });
  }
  await ok("DELETE", unpurged.E);

  await eventually(
    async () => (await weave.request("GET", `${E}/session`, undefined, tokens.expiredPortal)).status === 401,
  );
  return {
    tokens,
    secrets,
    retiredSecret: retired,
    run,
    otherScopes: [otherTenant.E, kept.E, unpurged.E, purged.E],
  };
}
