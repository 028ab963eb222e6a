import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { ConfirmButton } from "../ui/buttons.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { Tags } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";
import { GrantForm, TokenForm } from "./forms.tsx";
import { at, type Level } from "./level.ts";
import { Listing, State } from "./listing.tsx";
import { WithdrawButton } from "./withdrawal.tsx";

type Principal = OutputOf<"createPrincipal">;

const empty: Record<Principal["kind"], [string, string]> = {
  person: [
    "Nobody has signed in yet",
    "Add a group and grant it a role. Its people appear here when they first sign in.",
  ],
  group: [
    "No groups yet",
    "Add a group of your identity provider, and everyone in it has the roles that you grant it.",
  ],
  member: [
    "No services yet",
    "Add one for each program that calls the API, then grant it a role and issue a token.",
  ],
};

const onDeactivation: Record<Principal["kind"], string> = {
  person: "Their sessions and portal links end at once, and they cannot sign in to any tenant.",
  group: "Everyone in it loses its roles at once. This cannot be undone.",
  member: "Its tokens and portal links end at once. This cannot be undone.",
};

export function PrincipalList({ level, kind }: { level: Level; kind: Principal["kind"] }): ReactNode {
  return (
    <Listing<Principal>
      name={["principals", level, kind]}
      read={(weave, page) => at(level, weave).listPrincipals({ ...page, kind })}
      empty={empty[kind]}
      columns={{
        name: ({ id, name }) => (
          <Link href={`/access?${new URLSearchParams({ level, tab: "grants", principal: id, name })}`}>
            {name}
          </Link>
        ),
        ...(kind === "person" && { groups: ({ groups }: Principal) => <Tags tags={groups} /> }),
        state: ({ deactivated_at }) => <State ended={deactivated_at && "Deactivated"} />,
        added: ({ created_at }) => <Time at={created_at} />,
        actions: (principal) => <Actions level={level} principal={principal} />,
      }}
    />
  );
}

function Actions({ level, principal }: { level: Level; principal: Principal }): ReactNode {
  const { id, name, kind, deactivated_at } = principal;
  // A person belongs to the platform, whichever tenant lists them.
  const isManaged = kind !== "person" || level === "platform";
  if (deactivated_at) {
    return (
      kind === "person" &&
      isManaged && (
        <ConfirmButton
          label="Reactivate"
          title={`Reactivate ${name}?`}
          act={(weave) => weave.reactivatePerson(id)}
          done="Reactivated."
        >
          They can sign in again, with their own grants and those of their groups.
        </ConfirmButton>
      )
    );
  }
  return (
    <div className="row">
      <DialogButton label="Grant a role" title={`Grant a role to ${name}`}>
        <GrantForm principalId={id} mayGrantPlatform={level === "platform"} />
      </DialogButton>
      {kind === "member" && (
        <DialogButton label="New token" title={`New token for ${name}`}>
          <TokenForm level={level} principalId={id} />
        </DialogButton>
      )}
      {isManaged && (
        <WithdrawButton
          id={id}
          label="Deactivate"
          title={`Deactivate ${name}?`}
          done="Deactivated."
          act={(weave, request) => at(level, weave).deactivatePrincipal(id, request)}
        >
          {onDeactivation[kind]}
        </WithdrawButton>
      )}
    </div>
  );
}
