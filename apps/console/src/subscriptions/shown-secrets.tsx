import { isSignedAsStandard } from "@weave-outbox/core/format-names";
import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Copyable } from "../ui/copy.tsx";
import { formatMoment } from "../ui/format.ts";
import { Callout } from "../ui/states.tsx";
import { useSubscription } from "./revisions.ts";

export type Secrets = OutputOf<"revealSecret">;

/** Every secret in force, with when it signs. Once that is no longer true, it says so in their place. */
export function ShownSecrets({ name, secrets }: { name: string; secrets: Secrets }): ReactNode {
  const { secret, format, stored_at, signs_from, previous } = secrets;
  const now = useSubscription(name).data;
  const isReplaced = Date.parse(now?.secret_changed_at ?? "") > Date.parse(stored_at);
  if (isReplaced || (now && now.format !== format)) {
    return (
      <Callout
        tone="warn"
        title={isReplaced ? "The secret has been replaced" : "The format has changed"}
        alert
      >
        What was shown here is out of date. Reveal the secret again.
      </Callout>
    );
  }
  const waits = !isSignedAsStandard(format) && previous.length > 0;
  return (
    <>
      <Secret title={previous.length > 0 ? `New ${nounOf(secret)}` : undefined} text={secret}>
        {waits
          ? `It starts signing on ${formatMoment(signs_from)}, and verifies nothing before then. The receiver must accept both until then.`
          : "It signs every request now."}
      </Secret>
      {previous.map((old, index) => (
        <Secret
          key={`${old.secret} ${old.expires_at}`}
          title={`Earlier ${nounOf(old.secret)}`}
          text={old.secret}
        >
          {describeTurn(old, isSignedAsStandard(format) || index === 0)}
        </Secret>
      ))}
    </>
  );
}

function nounOf(secret: string): string {
  return secret.startsWith("whpk_") ? "public key" : "secret";
}

function describeTurn({ signs_from, signs_until }: Secrets["previous"][number], signsNow: boolean): string {
  if (!signs_from || !signs_until)
    return "It expires before it would start signing, so it will never be used.";
  const until = formatMoment(signs_until);
  return signsNow
    ? `It signs every request until ${until}.`
    : `It signs from ${formatMoment(signs_from)} until ${until}.`;
}

function Secret({ title, text, children }: { title?: string; text: string; children: ReactNode }): ReactNode {
  return (
    <div className="well stack">
      {title && <strong>{title}</strong>}
      <Copyable text={text} what={title?.toLowerCase() ?? nounOf(text)} />
      <small>{children}</small>
    </div>
  );
}
