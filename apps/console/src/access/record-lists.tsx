import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { ConfirmButton } from "../ui/buttons.tsx";
import { Tags } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { at, type Level } from "./level.ts";
import { Listing, State } from "./listing.tsx";
import { WithdrawButton } from "./withdrawal.tsx";

interface Props {
  level: Level;
  /** Only this principal's. */
  principal_id: string | undefined;
}

type Grant = OutputOf<"listGrants">["items"][number];
type Token = OutputOf<"listTokens">["items"][number];
type AuditRecord = OutputOf<"listAudit">["items"][number];

export function GrantList({ level, principal_id }: Props): ReactNode {
  return (
    <Listing<Grant>
      name={["grants", level, principal_id]}
      read={(weave, page) => at(level, weave).listGrants({ ...page, principal_id })}
      empty={[
        "No grants here",
        "Grant a role from the list of groups or services. A person also has their groups' grants.",
      ]}
      columns={{
        holder: ({ principal_name, principal_kind }) => (
          <span>
            {principal_name} {principal_kind === "group" && <span className="muted">(group)</span>}
          </span>
        ),
        role: ({ role }) => <code>{role}</code>,
        scope: ({ project_name, environment_name }) =>
          [project_name, environment_name].filter(Boolean).join(" / ") || `The whole ${level}`,
        resources: ({ resources }) => (resources.length > 0 ? <Tags tags={resources} /> : "All"),
        state: ({ revoked_at }) => <State ended={revoked_at && "Revoked"} />,
        action: ({ id, role, principal_name, revoked_at }) =>
          !revoked_at && (
            <WithdrawButton
              id={id}
              label="Revoke"
              title={`Revoke ${role} from ${principal_name}?`}
              done="Revoked."
              act={(weave, request) => at(level, weave).revokeGrant(id, request)}
            >
              It applies to their very next request.
            </WithdrawButton>
          ),
      }}
    />
  );
}

function endOf({ revoked_at, expires_at }: Token): string | false {
  if (revoked_at) return "Revoked";
  return expires_at !== null && Date.parse(expires_at) <= Date.now() && "Expired";
}

export function TokenList({ level, principal_id }: Props): ReactNode {
  return (
    <Listing<Token>
      name={["tokens", level, principal_id]}
      read={(weave, page) => at(level, weave).listTokens({ ...page, principal_id })}
      empty={["No tokens here", "Issue one from the list of services."]}
      columns={{
        holder: ({ principal_name }) => principal_name,
        name: ({ name }) => name ?? <span className="muted">Unnamed</span>,
        state: (token) => <State ended={endOf(token)} />,
        issued: ({ created_at }) => <Time at={created_at} />,
        ends({ revoked_at, expires_at }) {
          const end = revoked_at ?? expires_at;
          return end ? <Time at={end} /> : "Never";
        },
        action: (token) =>
          !endOf(token) && (
            <ConfirmButton
              label="Revoke"
              title={`Revoke this token of ${token.principal_name}?`}
              act={(weave) => at(level, weave).revokeToken(token.id)}
              done="Revoked."
            >
              It stops working at once, and so do the portal links that were made with it.
            </ConfirmButton>
          ),
      }}
    />
  );
}

export function AuditList({
  level,
  principal_id,
  action,
}: Props & { action: string | undefined }): ReactNode {
  return (
    <Listing<AuditRecord>
      name={["audit", level, principal_id, action]}
      read={(weave, page) => at(level, weave).listAudit({ ...page, principal_id, action })}
      empty={["Nothing is recorded here", "Every change is recorded, with who made it."]}
      columns={{
        when: ({ created_at }) => <Time at={created_at} />,
        who: ({ principal_name, principal_id, actor }) =>
          actor === "portal"
            ? "A portal link"
            : actor === "outbox-dispatcher"
              ? "Weave"
              : (principal_name ?? principal_id),
        action: ({ action }) => <code>{action}</code>,
        details: ({ resource_id, project_id, environment_id, request_id, principal_id, details }) => (
          <details>
            <summary>{String(details.name ?? details.role ?? "Show")}</summary>
            <pre>
              {JSON.stringify(
                { by: principal_id, resource_id, project_id, environment_id, request_id, details },
                null,
                1,
              )}
            </pre>
          </details>
        ),
      }}
    />
  );
}
