// A list of what may be shown, so that a header added later is masked until someone decides otherwise.
const open =
  /^(content-type|user-agent|traceparent|idempotency-key|event-type|(x-weave-)?(event-id|delivery-id|timestamp)|(webhook|svix)-(id|timestamp))$/i;

/** A signature counts as a secret: with the body, it lets anyone repeat the request. */
export function isSecretHeader(name: string): boolean {
  return !open.test(name);
}
