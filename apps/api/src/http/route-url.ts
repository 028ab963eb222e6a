/** A route's path as Fastify writes it. */
export function routeUrl(path: string): string {
  return path.replace(/\{(\w+)\}/g, ":$1");
}

/** What is left of a URL's path and query after `basePath`, or undefined if it is not under that. */
export function pathWithin(basePath: string, url: string): string | undefined {
  if (basePath === "") return url;
  const rest = url.slice(basePath.length);
  if (!url.startsWith(basePath) || !/^($|[/?])/.test(rest)) return undefined;
  return rest.startsWith("/") ? rest : `/${rest}`;
}
