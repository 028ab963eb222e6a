export function consoleUrl(origin: string, scope: string[], page = ""): string {
  return `${origin}/console/${scope.map(encodeURIComponent).join("/")}/${page}`;
}

/** Opens the console on a scope. The token is in the fragment, which browsers send to no server. */
export function signedInUrl(origin: string, scope: string[], token: string): string {
  return `${consoleUrl(origin, scope)}#token=${token}`;
}

/** The same for a customer's link. */
export function portalUrl(origin: string, scope: string[], token: string): string {
  return signedInUrl(origin, [...scope, "portal"], token);
}
