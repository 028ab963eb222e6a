export interface Login {
  name: string;
  password: string;
}

// pg takes a user with no host, as for a socket, and URL does not.
const parse = (url: string): URL => new URL(url.replace(/\/\/[^/]*@\//, "///"));

/** The same server, database and options, for another login. */
export function withLogin(url: string, database: string, { name, password }: Login): string {
  const parsed = parse(url);
  for (const key of ["user", "password"]) if (parsed.searchParams.has(key)) parsed.searchParams.delete(key);
  // With no name, the database would be the one named after the new login.
  if (parsed.pathname.length <= 1) parsed.pathname = `/${encodeURIComponent(database)}`;
  if (parsed.host !== "") return Object.assign(parsed, { username: name, password }).href;
  return parsed.href.replace("//", `//${name}:${password}@`);
}

/** The login in a URL that `withLogin` made, if its name is one that `weave init` gives. */
export function generatedLoginOf(url: string): Login | undefined {
  const [, name, password] = /^[^/]+\/\/([^:]+):([\w-]+)@/.exec(url) ?? [];
  return name && password && isGeneratedName(name) ? { name, password } : undefined;
}

export function isGeneratedName(name: string): boolean {
  return /^weave_(service|migrator)_[0-9a-f]{8}$/.test(name);
}
