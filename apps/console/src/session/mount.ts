/** The path that the API is mounted under, which is empty unless it is part of another application. */
export const mountPath = new URL(import.meta.url).pathname.replace(/\/console\/assets\/[^/]*$/, "");

export const consolePath = `${mountPath}/console`;

/** What follows the console's own path in the address: a scope's three parts, and then the page. */
export function segmentsInAddress(): string[] {
  return location.pathname.slice(consolePath.length + 1).split("/");
}
