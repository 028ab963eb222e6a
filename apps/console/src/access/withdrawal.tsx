import type { WeaveClient } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { useChange, useRead } from "../session/requests.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { DialogForm } from "../ui/dialog-form.tsx";
import type { Values } from "../ui/form.tsx";
import { counted } from "../ui/format.ts";
import { Callout, Loaded } from "../ui/states.tsx";

interface Props {
  id: string;
  label: string;
  title: string;
  done: string;
  act(weave: WeaveClient, request: { dry_run: boolean }): Promise<{ dependent_subscriptions: number }>;
  children: ReactNode;
}

/** Takes authority away, after showing how many subscriptions would stop sending. */
export function WithdrawButton(props: Props): ReactNode {
  return (
    <DialogButton label={props.label} title={props.title}>
      <Withdrawal {...props} />
    </DialogButton>
  );
}

function Withdrawal({ id, label, done, act, children }: Props): ReactNode {
  const preview = useRead(["withdrawal", id], (weave) => act(weave, { dry_run: true }), { everyMs: false });
  const change = useChange<unknown, Values>((weave) => act(weave, { dry_run: false }));
  return (
    <DialogForm change={change} submit={label} done={done} disabled={!preview.isFetchedAfterMount} dangerous>
      <p>{children}</p>
      <Loaded read={preview}>
        {({ dependent_subscriptions: count }) =>
          count === 0 ? (
            <p className="muted">No subscription depends on it.</p>
          ) : (
            <Callout tone="warn" title={`${counted(count, "subscription")} would stop sending`}>
              Their deliveries become incidents. To prevent that, first run weave subscriptions transfer.
            </Callout>
          )
        }
      </Loaded>
    </DialogForm>
  );
}
