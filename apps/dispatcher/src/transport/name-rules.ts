import { readFileSync } from "node:fs";
import net from "node:net";

export interface NameFiles {
  hosts: string;
  resolvConf: string;
}

/** What the machine's own files say about names. */
export interface NameRules {
  hosts: Map<string, string[]>;
  search: string[];
  /** A name with fewer dots is tried in the search domains first. */
  ndots: number;
}

export function readNameFiles(): NameFiles {
  return { hosts: readIfReadable("/etc/hosts"), resolvConf: readIfReadable("/etc/resolv.conf") };
}

export function parseNameRules(files: NameFiles): NameRules {
  const rules: NameRules = { hosts: new Map(), search: [], ndots: 1 };
  for (const [address = "", ...names] of wordsByLine(files.hosts)) {
    if (!net.isIP(address)) continue;
    for (const name of names) rules.hosts.set(name, [...(rules.hosts.get(name) ?? []), address]);
  }
  for (const [keyword, ...values] of wordsByLine(files.resolvConf)) {
    if (keyword === "search" || keyword === "domain") rules.search = values.filter(Boolean);
    const ndots = keyword === "options" && values.findLast((value) => /^ndots:\d+$/.test(value));
    if (ndots) rules.ndots = Number(ndots.slice("ndots:".length));
  }
  return rules;
}

/** In lower case, and without comments or the final dot of a name. */
function wordsByLine(text: string): string[][] {
  return text
    .toLowerCase()
    .split("\n")
    .map((line) =>
      line
        .replace(/[#;].*/s, "")
        .trim()
        .split(/\s+/)
        .map((word) => word.replace(/\.$/, "")),
    );
}

function readIfReadable(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT" || code === "EACCES") return "";
    throw error;
  }
}
