import type { WeaveClient } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useChange } from "../session/requests.ts";
import { DialogButton } from "./dialog.tsx";
import { DialogForm } from "./dialog-form.tsx";
import { plainMessage } from "./faults.ts";
import type { Values } from "./form.tsx";
import { announce } from "./notices.tsx";

interface Action {
  label: string;
  act(weave: WeaveClient): Promise<unknown>;
  /** Announced when it has succeeded. */
  done?: string;
}

export function ActionButton({ label, act, done, className }: Action & { className?: string }): ReactNode {
  const change = useChange(act);
  const run = (): void =>
    change.run(undefined, {
      onSuccess: () => done && announce(done),
      onError: (error) => announce(`${label} failed. ${plainMessage(error)}`, true),
    });
  // Not `disabled`, which would drop the keyboard's focus.
  return (
    <button type="button" className={className} aria-disabled={change.isRunning} onClick={run}>
      {label}
    </button>
  );
}

type ConfirmProps = Action & { title: string; children: ReactNode };

/** An action that asks first. Its children say what will follow. */
export function ConfirmButton(props: ConfirmProps): ReactNode {
  return (
    <DialogButton label={props.label} title={props.title}>
      <Confirmation {...props} />
    </DialogButton>
  );
}

function Confirmation({ label, act, done, children }: ConfirmProps): ReactNode {
  const change = useChange<unknown, Values>(act);
  return (
    <DialogForm change={change} submit={label} done={done} dangerous>
      <p>{children}</p>
    </DialogForm>
  );
}
