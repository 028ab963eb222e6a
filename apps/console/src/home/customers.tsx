import { type ReactNode, useState } from "react";
import { PlaceLink } from "../search/place-link.tsx";
import { useRead } from "../session/requests.ts";
import { useSession } from "../session/session.ts";
import { Checkbox, Field } from "../ui/form.tsx";
import { formatCount } from "../ui/format.ts";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";
import { Time } from "../ui/time.tsx";
import { BulkButtons, type Customer } from "./bulk-buttons.tsx";

export function Customers(): ReactNode {
  const { mayFixIn } = useSession();
  const [{ typed, cursor }, setPlace] = useState<{ typed: string; cursor?: string }>({ typed: "" });
  const search = typed.trim() || undefined;
  const read = useRead(
    ["customers", search, cursor],
    (weave) => weave.listProjects({ search, cursor, limit: 25 }),
    {
      everyMs: 30_000,
    },
  );
  // Kept across searches and pages, so that customers can be gathered from several.
  const [selected, setSelected] = useState<Customer[]>([]);

  function nameOf(customer: Customer): ReactNode {
    const environments = customer.environments.filter(({ id }) => mayFixIn(customer.id, id));
    if (environments.length === 0) return customer.name;
    const others = selected.filter(({ id }) => id !== customer.id);
    return (
      <Checkbox
        label={customer.name}
        checked={others.length < selected.length}
        onChange={({ target }) =>
          setSelected(target.checked ? [...others, { ...customer, environments }] : others)
        }
      />
    );
  }

  const actions = selected.length > 0 && (
    <>
      <button type="button" onClick={() => setSelected([])}>
        Clear {formatCount(selected.length)} selected
      </button>
      <BulkButtons customers={selected} />
    </>
  );
  return (
    <Card title="Customers" aside={actions}>
      <div className="filters">
        <Field
          label="Name starts with"
          type="search"
          maxLength={200}
          value={typed}
          onChange={({ target }) => setPlace({ typed: target.value })}
        />
      </div>
      <Loaded read={read}>
        {({ items, next_cursor }) =>
          items.length === 0 && !cursor ? (
            <Empty icon="target" title="No customer matches">
              Each customer is a project. Type the start of its name.
            </Empty>
          ) : (
            <>
              <Table
                rows={items}
                columns={{
                  customer: nameOf,
                  environments: (customer) => <EnvironmentLinks customer={customer} />,
                  created: ({ created_at }) => <Time at={created_at} />,
                }}
              />
              <Pager
                cursor={cursor}
                next={next_cursor}
                labels={["First", "Next"]}
                onTurn={(cursor) => setPlace({ typed, cursor })}
              />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function EnvironmentLinks({ customer }: { customer: Customer }): ReactNode {
  const project = { project_id: customer.id, project_name: customer.name };
  return (
    <span className="row">
      {customer.environments.map(({ id, name }) => (
        <PlaceLink key={id} place={{ ...project, environment_id: id, environment_name: name }} path="/">
          {name}
        </PlaceLink>
      ))}
    </span>
  );
}
