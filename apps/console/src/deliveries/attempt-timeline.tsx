import type { ReactNode } from "react";
import { revisionWord } from "../portal/place.ts";
import { targetOf } from "../subscriptions/wording.ts";
import { formatLatency, formatMoment } from "../ui/format.ts";
import { Time } from "../ui/time.tsx";
import { AttemptDetails } from "./attempt-details.tsx";
import { explain } from "./explanations.ts";
import type { Story } from "./story.ts";

export function AttemptTimeline({ delivery, attempts, subscription, revision, revisions }: Story): ReactNode {
  const targets = attempts.map((attempt) => {
    const used = revisions.find((one) => one.revision === attempt.revision);
    return used && targetOf(used);
  });
  const targetsDiffer = targets.some((target) => target !== targetOf(revision));
  const remedies = attempts.map((attempt) => explain({ ...attempt, code: attempt.outcome }).remedy);
  return (
    <ol className="timeline">
      <li className="neutral">
        <strong>Queued</strong>
        <small>{formatMoment(delivery.created_at)}</small>
      </li>
      {attempts.map((attempt, index) => (
        <li key={attempt.id} className={attempt.outcome === "ACK" ? "good" : "bad"}>
          <div className="row">
            <strong>{explain({ ...attempt, code: attempt.outcome }).title}</strong>
            <span className="tags">
              <code>{attempt.outcome}</code>
            </span>
          </div>
          <small>
            Attempt {attempt.generation} · {formatMoment(attempt.started_at)}
            {attempt.http_status !== null && ` · HTTP ${attempt.http_status}`}
            {attempt.duration_ms !== null && ` · ${formatLatency(attempt.duration_ms)}`}
          </small>
          <small>
            {revisionWord} {attempt.revision}
            {targetsDiffer && targets[index] && `, to ${targets[index]}`}
          </small>
          {/* The latest remedy heads the page, and a repeated one is said once. */}
          {delivery.status !== "delivered" &&
            remedies[index] !== remedies.at(-1) &&
            remedies[index] !== remedies[index + 1] && <small>{remedies[index]}</small>}
          <AttemptDetails
            delivery={delivery}
            subscription={subscription}
            generation={attempt.generation}
            startsOpen={attempt === attempts.at(-1) && attempt.outcome === "RECEIVER_FAILURE"}
          />
        </li>
      ))}
      {delivery.status === "leased" && (
        <li className="info">
          <strong>Sending now</strong>
        </li>
      )}
      {delivery.next_attempt_at && (
        <li className="neutral">
          <strong>Next attempt</strong>
          <small>
            Due <Time at={delivery.next_attempt_at} />
          </small>
        </li>
      )}
      {delivery.closed_at && (
        <li className="neutral">
          <strong>Closed</strong>
          <small>{formatMoment(delivery.closed_at)}</small>
        </li>
      )}
    </ol>
  );
}
