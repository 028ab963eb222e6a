import { randomUUID } from "node:crypto";
import pg from "pg";

/** A login that is a member of these roles and holds nothing else. */
export async function createLogin(adminUrl: string, roles: string[]) {
  const name = `app_${randomUUID().replaceAll("-", "")}`;
  const admin = new pg.Client(adminUrl);
  await admin.connect();
  await admin.query(`create role ${name} login password '${name}'`);
  for (const role of roles) await admin.query(`grant ${role} to ${name}`);
  const url = new URL(adminUrl);
  url.username = url.password = name;
  return {
    name,
    url: url.href,
    async drop() {
      await admin.query(`drop owned by ${name}; drop role ${name}`);
      await admin.end();
    },
  };
}
