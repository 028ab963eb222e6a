import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useCatalogue } from "../catalogue/catalogue.ts";
import { useChange, useRead } from "../session/requests.ts";
import { ConfirmButton } from "../ui/buttons.tsx";
import { Copyable } from "../ui/copy.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Checkbox, Field, Select, typesOf, type Values } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page, Tags } from "../ui/page.tsx";
import { Badge, Empty, Loaded, type Tone } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { PortalSettingsCard } from "./portal-settings-card.tsx";

type PortalLink = OutputOf<"revokePortalLink">;

const statuses: Record<PortalLink["status"], [Tone, string]> = {
  active: ["good", "Active"],
  expired: ["neutral", "Expired"],
  revoked: ["neutral", "Revoked"],
  ended: ["neutral", "Ended: its creator lost access"],
};

export function PortalLinksPage(): ReactNode {
  const [cursor, setCursor] = useState<string>();
  const links = useRead(["portal-links", cursor], (weave) => weave.listPortalLinks({ cursor, limit: 25 }));
  return (
    <Page
      title="Portal links"
      summary="Let this environment's customer manage their own subscriptions and see their own deliveries."
      actions={
        <DialogButton
          label={
            <>
              <Icon name="plus" />
              New link
            </>
          }
          title="New portal link"
          className="primary"
        >
          <LinkForm />
        </DialogButton>
      }
    >
      <div className="card">
        <Loaded read={links}>
          {({ items, next_cursor }) =>
            items.length === 0 ? (
              <Empty icon="link" title="No portal links yet">
                Make one here, or from your application with one API call when a customer opens their webhook
                settings.
              </Empty>
            ) : (
              <>
                <Table
                  rows={items}
                  columns={{
                    offers: ({ event_types }) =>
                      event_types.length > 8 ? (
                        `${event_types.length} event types`
                      ) : (
                        <Tags tags={event_types} />
                      ),
                    for: ({ actor, read_only }) =>
                      [actor, read_only && "View only"].filter(Boolean).join(" · "),
                    state: ({ status }) => <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge>,
                    created: ({ created_at }) => <Time at={created_at} />,
                    ends: ({ status, expires_at, revoked_at }) =>
                      status !== "ended" && <Time at={revoked_at ?? expires_at} />,
                    action: (link) =>
                      (link.status === "active" || link.status === "ended") && (
                        <ConfirmButton
                          label="Revoke"
                          title="Revoke this link?"
                          act={(weave) => weave.revokePortalLink(link.id)}
                          done="Revoked."
                        >
                          It stops working at once. Subscriptions made through it keep delivering.
                        </ConfirmButton>
                      ),
                  }}
                />
                <Pager cursor={cursor} next={next_cursor} onTurn={setCursor} />
              </>
            )
          }
        </Loaded>
      </div>
      <PortalSettingsCard />
    </Page>
  );
}

function LinkForm(): ReactNode {
  const hasCatalogue = Boolean(useCatalogue().data?.length);
  const create = useChange((weave, { event_types, seconds, actor, return_url, read_only }: Values) =>
    weave.createPortalLink({
      event_types: event_types ? typesOf(event_types) : undefined,
      expires_in_seconds: Number(seconds),
      actor: actor || undefined,
      return_url: return_url || undefined,
      read_only: read_only !== undefined,
    }),
  );
  const showLink = ({ url, expires_at }: OutputOf<"createPortalLink">): ReactNode => (
    <>
      <p>Whoever has this link can use it, and it is shown only this once.</p>
      <p>
        It ends <Time at={expires_at} />, or sooner if your own token or session does.
      </p>
      <div className="well">
        <Copyable text={url} what="link" />
      </div>
      <a href={url} target="_blank" rel="noreferrer">
        Open it in a new tab
      </a>
    </>
  );
  return (
    <DialogForm change={create} submit="Create link" outcome={showLink}>
      <Field
        label="Event types on offer"
        name="event_types"
        required={!hasCatalogue}
        placeholder="invoice.*, order.shipped"
        hint={`The customer can subscribe to these and no others.${hasCatalogue ? " Leave it empty to offer the whole catalogue." : ""}`}
      />
      <Select
        label="Lasts"
        name="seconds"
        options={[
          ["3600", "An hour"],
          ["86400", "A day"],
          ["604800", "A week"],
        ]}
      />
      <Field label="Who it is for" name="actor" placeholder="Optional" hint="The audit trail shows this." />
      <Field
        label="Return URL"
        name="return_url"
        placeholder="Optional"
        hint="The page that the portal leads back to."
      />
      <Checkbox label="View only: no changes and no secrets" name="read_only" />
    </DialogForm>
  );
}
