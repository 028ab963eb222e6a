import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { plainMessage } from "./faults.ts";
import { Icon, type IconName } from "./icon.tsx";

export type Tone = "good" | "warn" | "bad" | "info" | "neutral";

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone}`}>{children}</span>;
}

interface CalloutProps {
  tone: Tone;
  title?: string;
  alert?: boolean;
  children: ReactNode;
}

export function Callout({ tone, title, alert, children }: CalloutProps): ReactNode {
  return (
    <div className={`callout ${tone}`} role={alert ? "alert" : undefined}>
      <Icon name={tone === "good" || tone === "neutral" ? "check" : "warning"} />
      <div>
        {title && <strong>{title}</strong>}
        <p>{children}</p>
      </div>
    </div>
  );
}

export function Failure({ error, title }: { error: Error; title?: string }): ReactNode {
  return (
    <Callout tone="bad" title={title} alert>
      {plainMessage(error)}
    </Callout>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading" aria-busy="true">
      <span />
      <span />
      <span />
    </div>
  );
}

/** The data of a read, or why there is none. Data that could not be refreshed stays, marked as old. */
export function Loaded<Data>({
  read,
  children,
}: {
  read: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = read;
  return (
    <>
      {error && (
        <Failure
          error={error}
          title={data === undefined ? "This could not be loaded" : "This may be out of date"}
        />
      )}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
