/** Calls a JSON API, and answers the body of a request that must succeed. */
export function apiAt(origin, authorization?) {
  return async (method, path, body?) => {
    const response = await fetch(origin + path, {
      method,
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} was answered ${response.status}: ${text}`);
    return JSON.parse(text);
  };
}
