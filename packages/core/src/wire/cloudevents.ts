import { VerificationError, type WireFormat } from "./format.ts";
import { standard, standardSigner } from "./standard.ts";

/** CloudEvents 1.0 in structured mode. That specification has no signature, so Standard Webhooks' is used. */
export const cloudevents: WireFormat = {
  ...standard,

  render({ id, type, emittedAt, tenantId, projectId, environmentId, resourceId, data }) {
    const environment = environmentId === null ? "" : `/environments/${environmentId}`;
    const subject = resourceId === null ? "" : `"subject":"${resourceId}",`;
    return (
      `{"specversion":"1.0","id":"${id}","source":"/tenants/${tenantId}/projects/${projectId}${environment}",` +
      `"type":${JSON.stringify(type)},${subject}"time":"${emittedAt}","datacontenttype":"application/json",` +
      `"data":${data}}`
    );
  },

  signer: standardSigner("application/cloudevents+json; charset=utf-8"),

  unwrap(json, _received, eventId) {
    const { specversion, id, type, data } = (json ?? {}) as Record<string, unknown>;
    if (specversion !== "1.0" || typeof type !== "string") {
      const message = "The body is not a CloudEvent 1.0. Check that the format matches the subscription's.";
      throw new VerificationError("malformed-body", message);
    }
    if (id !== eventId) {
      throw new VerificationError("event-id-mismatch", "The event ids in the headers and the body disagree.");
    }
    return { type, data };
  },
};
