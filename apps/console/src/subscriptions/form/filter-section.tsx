import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useChange } from "../../session/requests.ts";
import { FieldError, plainMessage } from "../../ui/faults.ts";
import { Labelled, typesOf, type Values, valuesOf } from "../../ui/form.tsx";
import { Badge, Callout } from "../../ui/states.tsx";
import { Table } from "../../ui/table.tsx";
import { Time } from "../../ui/time.tsx";
import type { FormSection, SectionProps } from "./section.ts";

type Tried = OutputOf<"tryFilter">["events"];

const example = '{"region": "eu", "total": {"$gte": 100}}';

function filterOf({ filter }: Values): Record<string, unknown> | null {
  try {
    return filter ? JSON.parse(filter) : null;
  } catch {
    throw new FieldError("filter", `must be JSON, such as ${example}`);
  }
}

function Fields({ current }: SectionProps): ReactNode {
  const [outcome, setOutcome] = useState<Tried | Error>();
  const trial = useChange(async (weave, values: Values) => {
    const event_types = typesOf(values.event_types || "*");
    return (await weave.tryFilter({ event_types, filter: filterOf(values) ?? {} })).events;
  });
  return (
    <>
      <Labelled
        label="Filter"
        hint={`Only events whose data matches are sent, as in ${example}. There are also $in, $ne, $gt, $lt, $lte, $prefix, $exists, $or and $tags.`}
      >
        {(links) => (
          <textarea
            {...links}
            name="filter"
            rows={3}
            spellCheck={false}
            defaultValue={current?.filter ? JSON.stringify(current.filter) : ""}
            onChange={() => setOutcome(undefined)}
          />
        )}
      </Labelled>
      <div className="row">
        <button
          type="button"
          onClick={({ currentTarget: { form } }) =>
            form && trial.run(valuesOf(form), { onSuccess: setOutcome, onError: setOutcome })
          }
        >
          Try on recent events
        </button>
      </div>
      {outcome instanceof Error ? (
        <Callout tone="bad" title="The filter could not be tried" alert>
          {outcome instanceof FieldError ? `It ${outcome.message}.` : plainMessage(outcome)}
        </Callout>
      ) : (
        outcome && <Results events={outcome} />
      )}
    </>
  );
}

function Results({ events }: { events: Tried }): ReactNode {
  if (events.length === 0)
    return <p role="status">There are no recent events of these types to try it on.</p>;
  return (
    <>
      <p role="status">
        {events.filter(({ matches }) => matches).length} of the last {events.length} would be sent.
      </p>
      <Table
        rows={events}
        columns={{
          Event: ({ type }) => type,
          Emitted: ({ emitted_at }) => <Time at={emitted_at} />,
          Result: ({ matches }) => (
            <Badge tone={matches ? "good" : "neutral"}>{matches ? "Sent" : "Left out"}</Badge>
          ),
        }}
      />
    </>
  );
}

export const filterSection: FormSection = {
  fold: "Filter events",
  Fields,
  read: (values) => ({ filter: filterOf(values) }),
};
