export const deliveryStatuses = ["pending", "leased", "retry", "delivered", "incident"] as const;
export type DeliveryStatus = (typeof deliveryStatuses)[number];

export const outcomeCodes = [
  "ACK",
  "RECEIVER_FAILURE",
  "DELIVERY_FAILED",
  "AUTHORITY_REVOKED",
  "ACK_UNKNOWN",
] as const;
export type OutcomeCode = (typeof outcomeCodes)[number];

export const incidentCodes = [
  "RECEIVER_FAILURE",
  "DELIVERY_FAILED",
  "AUTHORITY_REVOKED",
  "ACK_UNKNOWN",
  "DELIVERY_EXHAUSTED",
  "DELIVERY_EXPIRED",
  "SUBSCRIPTION_DISABLED",
  "DELIVERY_CLOSED",
] as const;
export type IncidentCode = (typeof incidentCodes)[number];

/** Why an attempt ended in `DELIVERY_FAILED`. A closed list, because error text is never stored. */
export const failureReasons = [
  "dns",
  "blocked",
  "connect",
  "tls",
  "timeout",
  "reset",
  "protocol",
  "credential",
  "token",
] as const;
export type FailureReason = (typeof failureReasons)[number];
