import type { ReactNode } from "react";
import { Link } from "wouter";
import { Icon } from "./icon.tsx";

interface PageProps {
  title: string;
  badge?: ReactNode;
  summary?: ReactNode;
  parent?: { title: string; path: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, badge, summary, parent, actions, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <title>{`${title} · Webhooks`}</title>
      <div className="page-head">
        <div>
          {parent && (
            <Link href={parent.path} className="parent">
              <Icon name="back" />
              {parent.title}
            </Link>
          )}
          <div className="row">
            <h1>{title}</h1>
            {badge}
          </div>
          {summary && <p className="muted">{summary}</p>}
        </div>
        <div className="row">{actions}</div>
      </div>
      {children}
    </div>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="card">
      <div className="card-head">
        <h2>{title}</h2>
        <div className="row">{aside}</div>
      </div>
      {children}
    </section>
  );
}

/** Labelled values. One that is null or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([label, value]) =>
          value !== null &&
          value !== false && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Tags({ tags }: { tags: string[] }): ReactNode {
  return (
    <span className="tags">
      {[...new Set(tags)].map((tag) => (
        <code key={tag}>{tag}</code>
      ))}
    </span>
  );
}
