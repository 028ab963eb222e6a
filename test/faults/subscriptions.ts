const patient = { initial_seconds: 1, factor: 1, ceiling_seconds: 1, give_up_seconds: 86_400 };

/** The lasting subscriptions. Each takes events of its own type, `share` of every hundred batches. */
export const lasting = {
  reviewed: { share: 35, format: "weave", handle: "variable" },
  customer: { share: 30, format: "standard", login: "basic", retry: patient },
  file: { share: 20, format: "plain", handle: "shared-file" },
  flaky: { share: 4, format: "plain", failureRate: 0.2, largestBatch: 50 },
  slow: { share: 4, format: "plain", delayMs: 300, largestBatch: 30 },
  broken: { share: 2, format: "weave", failureRate: 1, largestBatch: 5, retry: { delays_seconds: [1] } },
  edited: { share: 5, format: "plain", largestBatch: 50, retry: { delays_seconds: [0.2] } },
  picky: { share: 0, format: "standard", retry: { ...patient, factor: 2, ceiling_seconds: 60 } },
  ordered: {
    share: 0,
    format: "standard",
    login: "oauth2",
    failureRate: 0.02,
    ordered: true,
    retry: patient,
  },
};

/** Makes a receiver and a subscription to it: on a reviewed connection if there is a handle, else by URL. */
export async function subscribe(system, name, plan) {
  const { format, handle, ordered, retry = { delays_seconds: [1, 1, 1, 1] } } = plan;
  const { receivers, secrets, insist } = system;
  const secret = secrets[handle ? "connection secret" : "signing secret"];
  const login = system.credentials[plan.login];
  const url = `${receivers.url}/${name}`;
  receivers.add(name, { ...plan, secret, login });
  const target = handle
    ? { connection_revision_id: system.connections[handle], signing_slot: "token", path: `/${name}` }
    : {
        url,
        secret,
        keep_responses: true,
        headers: { "x-api-key": secrets["custom header"] },
        ...login?.fields(url),
      };
  return insist("POST", "/subscriptions", {
    name,
    event_types: [`for.${name}`, `for.${name}.*`],
    format,
    ordered,
    retry,
    ...target,
  });
}
