import { isSignedAsStandard } from "@weave-outbox/core/format-names";
import { type ReactNode, useState } from "react";
import { useChange } from "../session/requests.ts";
import type { Subscription } from "../session/session.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { Copyable } from "../ui/copy.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Select, type Values } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { keyNoun } from "./credential-wording.ts";
import { type Secrets, ShownSecrets } from "./shown-secrets.tsx";

export function SecretCard({ subscription }: { subscription: Subscription }): ReactNode {
  const { name, public_key } = subscription;
  const [secrets, setSecrets] = useState<Secrets>();
  const hide = (): void => setSecrets(undefined);
  const actions = (
    <>
      {secrets && (
        <button type="button" onClick={hide}>
          Hide
        </button>
      )}
      <ActionButton
        label={public_key ? "Show all in force" : secrets ? "Reveal again" : "Reveal"}
        act={(weave) => weave.revealSecret(name).then(setSecrets)}
      />
      <DialogButton label="Rotate" title={`Rotate the signing ${public_key ? "key" : "secret"}`}>
        <RotationForm subscription={subscription} onRotated={hide} />
      </DialogButton>
    </>
  );
  return (
    <Card title={public_key ? "Public key" : "Signing secret"} aside={actions}>
      <div className="card-body stack">
        {secrets ? (
          <ShownSecrets name={name} secrets={secrets} />
        ) : public_key ? (
          <div className="well stack">
            <Copyable text={public_key} what="public key" />
            <small>The receiver verifies each request with it. It cannot sign, so it is safe to share.</small>
          </div>
        ) : (
          <p className="muted">The receiver verifies each request with it. Revealing it is audited.</p>
        )}
      </div>
    </Card>
  );
}

function RotationForm({
  subscription,
  onRotated,
}: {
  subscription: Subscription;
  onRotated(): void;
}): ReactNode {
  const { name, format } = subscription;
  const rotate = useChange((weave, { overlap }: Values) =>
    weave
      .rotateSecret(name, overlap ? { overlap_seconds: Number(overlap) } : { expire_previous: true })
      .finally(onRotated),
  );
  return (
    <DialogForm
      change={rotate}
      submit="Rotate secret"
      outcome={(secrets) => (
        <>
          <p>
            {!isSignedAsStandard(secrets.format) && secrets.previous.length > 0
              ? "Add the new secret to the receiver, and do not remove the earlier one yet."
              : `Give the receiver its new ${keyNoun(subscription)}.`}
          </p>
          <ShownSecrets name={name} secrets={secrets} />
        </>
      )}
    >
      <Select
        label="Keep signing with the old secret"
        name="overlap"
        defaultValue="86400"
        hint={
          isSignedAsStandard(format)
            ? "Meanwhile each request is signed with both, so the receiver can change over at any time."
            : "This format has room for one signature, so the new secret starts signing only when that time is over."
        }
        options={[
          ["3600", "For an hour"],
          ["86400", "For a day"],
          ["604800", "For a week"],
          ["", "Not at all: change over now"],
        ]}
      />
    </DialogForm>
  );
}
