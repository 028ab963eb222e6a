import type { OutputOf } from "@weave-outbox/sdk";
import { type ReactNode, useState } from "react";
import { useChange } from "../session/requests.ts";
import { ActionButton } from "../ui/buttons.tsx";
import { Copyable } from "../ui/copy.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import { Select, type Values } from "../ui/form.tsx";
import { Card } from "../ui/page.tsx";
import { Time } from "../ui/time.tsx";

export function ShownSecret({
  secret,
  previous,
}: Pick<OutputOf<"revealSecret">, "secret" | "previous">): ReactNode {
  return (
    <>
      <div className="well">
        <Copyable text={secret} what="secret" />
      </div>
      {previous.map(({ expires_at }) => (
        <p key={expires_at} className="muted">
          An earlier secret stops signing <Time at={expires_at} />.
        </p>
      ))}
    </>
  );
}

export function SecretCard({ name }: { name: string }): ReactNode {
  const [secrets, setSecrets] = useState<OutputOf<"revealSecret">>();
  const hide = (): void => setSecrets(undefined);
  const actions = (
    <>
      {secrets ? (
        <button type="button" onClick={hide}>
          Hide
        </button>
      ) : (
        <ActionButton label="Reveal" act={(weave) => weave.revealSecret(name).then(setSecrets)} />
      )}
      <DialogButton label="Rotate" title="Rotate the signing secret">
        <RotationForm name={name} onRotated={hide} />
      </DialogButton>
    </>
  );
  return (
    <Card title="Signing secret" aside={actions}>
      <div className="card-body stack">
        {secrets ? (
          <ShownSecret {...secrets} />
        ) : (
          <p className="muted">The receiver verifies each request with it. Revealing it is audited.</p>
        )}
      </div>
    </Card>
  );
}

function RotationForm({ name, onRotated }: { name: string; onRotated(): void }): ReactNode {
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
          <p>Give the receiver its new secret.</p>
          <ShownSecret {...secrets} />
        </>
      )}
    >
      <Select
        label="Keep signing with the old secret"
        name="overlap"
        defaultValue="86400"
        hint="This gives the receiver time to change over."
        options={[
          ["3600", "For an hour"],
          ["86400", "For a day"],
          ["604800", "For a week"],
          ["", "Not at all: it has leaked"],
        ]}
      />
    </DialogForm>
  );
}
