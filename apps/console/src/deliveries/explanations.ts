import type { FailureReason, IncidentCode } from "@weave-outbox/core";
import { worded } from "../portal/place.ts";

export interface Explanation {
  title: string;
  remedy: string;
}

export interface Cause {
  code: IncidentCode | "ACK";
  http_status?: number | null;
  reason?: FailureReason | null;
}

const byCode: Record<Cause["code"], Explanation> = {
  ACK: { title: "The receiver accepted it", remedy: "" },
  RECEIVER_FAILURE: {
    title: "The receiver refused it",
    remedy:
      "Find the cause in the receiver's response, if it was kept, or in its log under this event id. Then fix it.",
  },
  DELIVERY_FAILED: {
    title: "The request did not get through",
    remedy: "Check that the URL can be reached.",
  },
  AUTHORITY_REVOKED: {
    title: "Permission to send it was withdrawn",
    remedy: worded(
      "No request was made. Its binding or its owner's grant was revoked. Restore the grant and send it again, or edit the subscription and replay.",
      "No request was made. It can be sent again.",
    ),
  },
  ACK_UNKNOWN: {
    title: "The outcome is unknown",
    remedy:
      "The sender stopped before it recorded a response, so the receiver may have this event. Sending it again is safe if the receiver ignores event ids that it has seen.",
  },
  DELIVERY_EXHAUSTED: {
    title: "The last attempt's outcome is unknown",
    remedy:
      "The sender stopped during the last attempt allowed. Check whether the receiver has this event, then send it again or close it.",
  },
  SUBSCRIPTION_DISABLED: {
    title: "Its subscription was disabled",
    remedy: "Enable the subscription, then send this again.",
  },
  DELIVERY_CLOSED: {
    title: "It was closed before it was delivered",
    remedy: "Someone gave up on it while it was waiting. It can still be sent.",
  },
  DELIVERY_EXPIRED: {
    title: "It ran out of time before any attempt",
    remedy: "It waited behind a failing receiver or a rate limit. Fix what delayed it, then send it.",
  },
};

const keptConnectionClosed: Explanation = {
  title: "The receiver closed an idle connection",
  remedy:
    "This happens now and then, and needs no fix. The request is sent again at once, on a new connection.",
};

const byReason: Record<FailureReason, Explanation> = {
  dns: {
    title: "The host name could not be resolved",
    remedy: "Check the URL's spelling and the name's DNS records.",
  },
  blocked: {
    title: "The address is not allowed",
    remedy: `The name leads to a private or reserved address, or the URL is plain http. Use a public https URL${worded(", or ask the operator to allow that network", "")}.`,
  },
  connect: {
    title: "The connection was refused",
    remedy: "Check that the receiver is running on that port, and that no firewall is in the way.",
  },
  tls: {
    title: "The secure connection failed",
    remedy: "Check that the certificate is in date, names this host and comes with its whole chain.",
  },
  timeout: {
    title: "The receiver did not respond in time",
    remedy:
      "Have the receiver respond first and do its work afterwards, or raise the subscription's timeout.",
  },
  reset: {
    title: "The connection closed before a response",
    remedy: "Look for a crash or a restart in the receiver, or in a proxy in front of it.",
  },
  protocol: {
    title: "The response was not valid HTTP",
    remedy: "Check that the URL's scheme and port lead to a web server.",
  },
  token: {
    title: "No OAuth2 access token was issued",
    remedy: `Check the token URL, client id, client secret and scope, and that the token URL can be reached.${worded(" The operator's log has the cause.", "")}`,
  },
  credential: {
    title: "The signing secret could not be used",
    remedy: worded(
      "No request was made. The operator should check the secret's grant and provider, or the master key.",
      "No request was made, through a fault on our side. Contact support if it goes on.",
    ),
  },
};

function remedyForStatus(status: number): string {
  if (status < 300)
    return "That status is not among those that the subscription accepts. Have the receiver return one that is.";
  if (status < 400) return "Redirects are not followed. Put the final address in the subscription.";
  if (status === 401 || status === 403)
    return "Check that the receiver has the current signing secret and verifies the raw body, and that any header it needs is set.";
  if (status === 404 || status === 405) return "Check the URL's path, and that it takes POST requests.";
  if (status === 410)
    return "The receiver says that it is gone for good. Give the subscription a new URL, or resume it.";
  if (status === 413) return "Raise the receiver's limit on the size of a request.";
  if (status === 429) return "The receiver asks for fewer requests. Give the subscription a rate limit.";
  return byCode.RECEIVER_FAILURE.remedy;
}

/** What happened, in plain words, and what to do about it. */
export function explain({ code, http_status, reason }: Cause): Explanation {
  if (code === "DELIVERY_FAILED" && reason) return byReason[reason];
  if (code === "ACK_UNKNOWN" && reason === "reset") return keptConnectionClosed;
  if (code === "RECEIVER_FAILURE" && http_status) {
    return { title: `The receiver returned ${http_status}`, remedy: remedyForStatus(http_status) };
  }
  return byCode[code];
}
