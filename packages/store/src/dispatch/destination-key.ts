export interface DestinationKey {
  tenantId: string;
  environmentId: string;
  destinationId: string;
}

const hintForm =
  /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}){2}$/;

/** Reads `tenant/environment/destination` hints. Anyone who can connect can notify, so junk is dropped. */
export function parseHints(hints: string[]): DestinationKey[] {
  return hints
    .filter((hint) => hintForm.test(hint))
    .map((hint) => {
      const [tenantId, environmentId, destinationId] = hint.split("/") as [string, string, string];
      return { tenantId, environmentId, destinationId };
    });
}
