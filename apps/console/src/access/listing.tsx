import type { WeaveClient } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useRead } from "../session/requests.ts";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { Pager, Table } from "../ui/table.tsx";

interface Props<Row> {
  /** Tells this list from every other. */
  name: unknown[];
  read(
    weave: WeaveClient,
    page: { cursor?: string; limit: number },
  ): Promise<{ items: Row[]; next_cursor: string | null }>;
  columns: Record<string, (row: Row) => ReactNode>;
  empty: [title: string, advice: string];
}

/** A card with one page of a list. It returns to the first page when its name changes. */
export function Listing<Row extends { id: string }>(props: Props<Row>): ReactNode {
  return <Pages key={JSON.stringify(props.name)} {...props} />;
}

function Pages<Row extends { id: string }>({ name, read, columns, empty }: Props<Row>): ReactNode {
  const [cursor, setCursor] = useState<string>();
  const page = useRead([...name, cursor], (weave) => read(weave, { cursor, limit: 25 }), { everyMs: 10_000 });
  return (
    <div className="card access-list">
      <Loaded read={page}>
        {({ items, next_cursor }) =>
          items.length === 0 ? (
            <Empty icon="key" title={empty[0]}>
              {empty[1]}
            </Empty>
          ) : (
            <>
              <Table rows={items} columns={columns} />
              <Pager cursor={cursor} next={next_cursor} onTurn={setCursor} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}

/** `ended` says how it ended, if it has. */
export function State({ ended }: { ended: string | false | null }): ReactNode {
  return <Badge tone={ended ? "neutral" : "good"}>{ended || "Active"}</Badge>;
}
