import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { serverBinaries } from "./server.ts";

/** The schema with its privileges and policies, without what differs between two installations. */
export async function dumpSchema(db) {
  const binaries = path.dirname(await realpath(path.join(serverBinaries(), "initdb")));
  const { stdout } = await promisify(execFile)(path.join(binaries, "pg_dump"), [
    "--schema-only",
    "--schema=weave",
    "--no-owner",
    "--no-comments",
    db.url,
  ]);
  return stdout
    .replace(
      /^(--|-- Name: .*|-- PostgreSQL database dump.*|-- Dumped .*|\\(un)?restrict .*|SET .*|SELECT pg_catalog.*)\n/gm,
      "",
    )
    .replace(/\n{3,}/g, "\n\n")
    .replaceAll(db.name, "weave")
    .trimStart();
}
