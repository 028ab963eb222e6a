import type { ReactNode } from "react";

interface Props<Row> {
  rows: Row[];
  /** By their headings. A link with class `row-link` makes its whole row clickable. */
  columns: Record<string, (row: Row) => ReactNode>;
}

/** On a narrow screen each row becomes a block, with the headings beside its values. */
export function Table<Row extends { id: string }>({ rows, columns }: Props<Row>): ReactNode {
  const headings = Object.keys(columns).map((name) => name.replace(/^./, (first) => first.toUpperCase()));
  return (
    <table>
      <thead>
        <tr>
          {headings.map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.id}>
            {Object.values(columns).map((cell, index) => (
              <td key={headings[index]} data-heading={headings[index]}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface PagerProps {
  cursor: string | undefined;
  next: string | null;
  /** For the first page and the next, where the list is not in order of time. */
  labels?: [string, string];
  onTurn(cursor: string | undefined): void;
}

export function Pager({ cursor, next, labels = ["Newest", "Older"], onTurn }: PagerProps): ReactNode {
  if (!cursor && !next) return null;
  return (
    <div className="card-foot">
      <button type="button" disabled={!cursor} onClick={() => onTurn(undefined)}>
        {labels[0]}
      </button>
      <button type="button" disabled={!next} onClick={() => onTurn(next ?? undefined)}>
        {labels[1]}
      </button>
    </div>
  );
}
