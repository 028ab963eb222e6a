import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Choice, Field, valuesOf } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { PrincipalForm } from "./forms.tsx";
import type { Level } from "./level.ts";
import { PrincipalList } from "./principal-list.tsx";
import { AuditList, GrantList, TokenList } from "./record-lists.tsx";

const tabs = {
  person: "People",
  group: "Groups",
  member: "Services",
  grants: "Grants",
  tokens: "Tokens",
  audit: "Audit",
};
type Tab = keyof typeof tabs;

export function useAccessRights(): { managesPlatform: boolean; managesAccess: boolean } {
  const { grants, maySome } = useSession();
  const managesPlatform = grants.some(({ role }) => role === "platform_admin");
  return { managesPlatform, managesAccess: managesPlatform || maySome("grant.manage") };
}

export function AccessPage(): ReactNode {
  const { managesPlatform } = useAccessRights();
  const [query, setQuery] = useSearchParams();
  const level: Level = managesPlatform && query.get("level") === "platform" ? "platform" : "tenant";
  const tab = (Object.keys(tabs) as Tab[]).find((one) => one === query.get("tab")) ?? "person";
  const principal_id = query.get("principal") || undefined;
  const action = query.get("action") || undefined;
  const change = (changes: Record<string, string>): void =>
    setQuery({ ...Object.fromEntries(query), ...changes });
  const listsPrincipals = tab === "person" || tab === "group" || tab === "member";
  const noun = tab === "group" ? "group" : "service";

  return (
    <Page
      title="Access"
      summary={
        level === "tenant"
          ? "Who may do what in this tenant, and what they did."
          : "Who manages the platform, and every person's sessions."
      }
      actions={
        <>
          {managesPlatform && (
            <Choice
              label="Level"
              options={{ tenant: "This tenant", platform: "Platform" }}
              value={level}
              onChange={(chosen) => change({ level: chosen })}
            />
          )}
          {(tab === "group" || tab === "member") && (
            <DialogButton
              label={
                <>
                  <Icon name="plus" />
                  New {noun}
                </>
              }
              title={`New ${noun}`}
              className="primary"
            >
              <PrincipalForm level={level} kind={tab} />
            </DialogButton>
          )}
        </>
      }
    >
      <div className="access-tabs">
        <Choice label="List" options={tabs} value={tab} onChange={(chosen) => change({ tab: chosen })} />
      </div>
      {principal_id && !listsPrincipals && (
        <div className="row">
          <span>Only those of {query.get("name") || principal_id}.</span>
          <button type="button" onClick={() => change({ principal: "", name: "" })}>
            Show everyone's
          </button>
        </div>
      )}
      {tab === "audit" && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            change(valuesOf(event.currentTarget));
          }}
        >
          <Field
            key={action}
            label="Action"
            name="action"
            type="search"
            defaultValue={action}
            placeholder="grant.create"
            hint="Press Enter to show only this action."
          />
        </form>
      )}
      {listsPrincipals && <PrincipalList level={level} kind={tab} />}
      {tab === "grants" && <GrantList level={level} principal_id={principal_id} />}
      {tab === "tokens" && <TokenList level={level} principal_id={principal_id} />}
      {tab === "audit" && <AuditList level={level} principal_id={principal_id} action={action} />}
    </Page>
  );
}
