import { createHmac, hash, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";

/** By format: the event's id, the attempt's if it is sent, and the signature with the one it should be. */
const readers = {
  weave: (headers, sign, secret) => ({
    eventId: headers["x-weave-event-id"],
    signed: headers["x-weave-signature"] === sign(secret, `${headers["x-weave-timestamp"]}.`, "hex"),
  }),
  plain: (headers, sign, secret) => ({
    eventId: headers["event-id"],
    attemptId: headers["delivery-id"],
    signed: headers.signature === `sha256=${sign(secret, "", "hex")}`,
  }),
  standard(headers, sign, secret) {
    const key = Buffer.from(secret.slice("whsec_".length), "base64");
    const prefix = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.`;
    return {
      eventId: headers["webhook-id"],
      signed: headers["webhook-signature"] === `v1,${sign(key, prefix, "base64")}`,
    };
  },
};

function isSignedWithKey(headers, body, publicKey) {
  const [version, signature] = headers["webhook-signature"].split(",");
  const content = Buffer.from(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`);
  return version === "v1a" && verify(null, content, publicKey, Buffer.from(signature, "base64"));
}

/** One server with a receiver at `/<subscription>`. A request is in the ledger before it is answered. */
export async function startReceivers(ledger, dice, responseText) {
  const receivers = new Map();
  const rejectedBatches = new Map();
  const refusedEvents = new Set();
  const awaitedBatches = new Map();
  let gathered = [];
  let arrivals = 0;

  function recordAndAnswer() {
    const requests = gathered;
    gathered = [];
    ledger.write(
      "requests",
      requests.map(({ row }) => row),
    );
    for (const { answer, delayMs } of requests) {
      if (delayMs) setTimeout(answer, delayMs);
      else answer();
    }
  }

  function receive({ url, headers }, body, response) {
    const [, name, typo] = url.split("/");
    const { format, secret, login, failureRate, delayMs } = receivers.get(name);
    const sign = (key, prefix, encoding) =>
      createHmac("sha256", key).update(prefix).update(body).digest(encoding);
    const { eventId, attemptId, signed: byHmac } = readers[format](headers, sign, secret);
    const signed =
      (login?.publicKey ? isSignedWithKey(headers, body, login.publicKey) : byHmac) &&
      (!login || login.admits(headers.authorization));
    const [, batch, n] = /"batch":(\d+),"n":(\d+)/.exec(body.toString()) ?? [];
    const status =
      (typo && 404) ??
      rejectedBatches.get(Number(batch)) ??
      (refusedEvents.has(eventId) ? 409 : failureRate && dice.chance(failureRate) ? 500 : 200);
    if (status === 200) awaitedBatches.get(Number(batch))?.(true);
    const row = [++arrivals, name, eventId, attemptId, batch, n, hash("md5", body), signed, status];
    const answer = () => {
      response.statusCode = status;
      response.end(responseText);
    };
    if (gathered.push({ row, answer, delayMs }) === 1) setImmediate(recordAndAnswer);
  }

  const server = createServer((request, response) => {
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => receive(request, Buffer.concat(chunks), response));
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 4_096 }), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    add: (name, behaviour) => receivers.set(name, behaviour),
    reject: (batch, status) => rejectedBatches.set(batch, status),
    refuse: (eventId) => refusedEvents.add(eventId),
    /** Resolves to true once an event of this batch has been accepted. */
    accepts: (batch) => new Promise((resolve) => awaitedBatches.set(batch, resolve)),
    arrivals: () => arrivals,
    stop: () => server.close().closeAllConnections(),
  };
}
