export interface SubscriptionKey {
  tenantId: string;
  environmentId: string;
  subscriptionId: string;
}

const hintForm =
  /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}){2}$/;

/** Reads `tenant/environment/subscription` hints. Anyone who can connect can notify, so junk is dropped. */
export function parseHints(hints: string[]): SubscriptionKey[] {
  return hints
    .filter((hint) => hintForm.test(hint))
    .map((hint) => {
      const [tenantId, environmentId, subscriptionId] = hint.split("/") as [string, string, string];
      return { tenantId, environmentId, subscriptionId };
    });
}
