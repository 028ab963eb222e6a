import type { openSession, Site } from "@weave-outbox/store";
import type { Variables } from "../env-file/read.ts";

export interface InitFlags {
  databaseUrl?: string;
  appLogin?: string;
  scope?: string;
  baseUrl?: string;
  envPath?: string;
}

/** A URL that works, and what it leads to. */
export interface Access {
  url: string;
  site: Site;
}

/** What each part of `weave init` works with, and what it adds to. */
export interface Setup {
  path: string;
  /** What the env file held at the start. */
  file: Variables;
  admin: Access;
  client: Awaited<ReturnType<typeof openSession>>;
  /** DATABASE_URL, if it leads to this database. */
  application: Access | undefined;
  /** What to write to the env file. */
  additions: Variables;
  /** What was done, and what the user should know about it. */
  done: [subject: string, outcome: string][];
  notes: string[];
}
