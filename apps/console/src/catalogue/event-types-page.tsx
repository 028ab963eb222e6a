import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "wouter";
import { useSession } from "../session/session.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { addressOf, type EventTypeSummary, firstLine, searchTypes, useCatalogue } from "./catalogue.ts";
import { EventTypeForm } from "./event-type-form.tsx";
import { EventTypePage } from "./event-type-page.tsx";

export function EventTypesPage(): ReactNode {
  const name = useSearchParams()[0].get("name");
  return name ? <EventTypePage key={name} name={name} /> : <CataloguePage />;
}

function CataloguePage(): ReactNode {
  const { portal_link, mayEverywhere } = useSession();
  const catalogue = useCatalogue();
  const label = (
    <>
      <Icon name="plus" />
      New event type
    </>
  );
  return (
    <Page
      title="Event types"
      summary={
        portal_link
          ? "The events that you can subscribe to, and what each one holds."
          : "The events that customers can subscribe to. All projects share this catalogue."
      }
      actions={
        mayEverywhere("subscription.manage") && (
          <DialogButton label={label} title="New event type" className="primary">
            <EventTypeForm isFirst={catalogue.data?.length === 0} />
          </DialogButton>
        )
      }
    >
      <div className="card">
        <Loaded read={catalogue}>
          {(types) =>
            types.length > 0 ? (
              <Listing types={types} />
            ) : (
              <Empty icon="book" title="No event types are described yet">
                {portal_link
                  ? "You can still choose event types when you add a subscription."
                  : "Add them here, or from a file with weave event-types sync. Customers then pick from a list, and a misspelt name is refused."}
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Listing({ types }: { types: EventTypeSummary[] }): ReactNode {
  const [words, setWords] = useState("");
  const found = searchTypes(types, words);
  return (
    <>
      <div className="card-body">
        <Field
          label="Find a type"
          type="search"
          value={words}
          onChange={(event) => setWords(event.target.value)}
        />
      </div>
      <ul className="type-list">
        {found.map(({ name, description, deprecated }) => (
          <li key={name}>
            <div className="row">
              <Link href={addressOf(name)} className="row-link">
                {name}
              </Link>
              {deprecated && <Badge tone="warn">Deprecated</Badge>}
            </div>
            <p className="muted">{firstLine(description)}</p>
          </li>
        ))}
        {found.length === 0 && <li className="muted">No name or description has these words.</li>}
      </ul>
    </>
  );
}
