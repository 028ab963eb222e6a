import { listAudit } from "@weave-outbox/store";
import type { Handler, Handlers } from "../call.ts";
import { scopesWith } from "./administration.ts";

const list: Handler<"listAudit"> = (call) =>
  call.transact((tx) => listAudit(tx, scopesWith(call, "audit.read"), call.input));

export const auditHandlers = { listAudit: list, listPlatformAudit: list } satisfies Partial<Handlers>;
