import { type FormEvent, type ReactNode, useState } from "react";
import type { Change } from "../session/requests.ts";
import { useDialog } from "./dialog.tsx";
import { brokenConstraint, clearFaults, plainMessage, pointAtFault } from "./faults.ts";
import { type Values, valuesOf } from "./form.tsx";
import { announce } from "./notices.tsx";
import { Callout } from "./states.tsx";

interface Props<Result> {
  change: Change<Result, Values>;
  submit: string;
  dangerous?: boolean;
  disabled?: boolean;
  /** Announced once it has succeeded. */
  done?: string;
  /** Shown in place of the form once it has succeeded. Without it, the dialog closes. */
  outcome?: (result: Result) => ReactNode;
  /** Stays in view, above the buttons. */
  status?: ReactNode;
  children: ReactNode;
}

export function DialogForm<Result>(props: Props<Result>): ReactNode {
  const { change, submit, dangerous, disabled, done, outcome, status, children } = props;
  const dialog = useDialog();
  const [success, setSuccess] = useState<{ result: Result }>();
  const [failure, setFailure] = useState<string>();

  function onSuccess(result: Result): void {
    if (done) announce(done);
    setSuccess({ result });
    if (outcome) dialog.show();
    else dialog.finish();
  }

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const onError = (error: Error): void => {
      dialog.show();
      setFailure(plainMessage(error, form));
      pointAtFault(form, error);
    };
    if (disabled || change.isRunning) return;
    clearFaults(form);
    setFailure(undefined);
    const broken = brokenConstraint(form);
    if (broken) {
      onError(broken);
      return;
    }
    dialog.keep();
    change.run(valuesOf(form), { onSuccess, onError });
  }

  if (outcome && success) return <Outcome>{outcome(success.result)}</Outcome>;
  return (
    <form className="stack" noValidate onSubmit={onSubmit}>
      {children}
      <div className="dialog-foot">
        {status}
        {failure && (
          <Callout tone="bad" alert>
            {failure}
          </Callout>
        )}
        <div className="dialog-actions">
          <button type="button" onClick={dialog.dismiss}>
            {change.isRunning ? "Hide" : "Cancel"}
          </button>
          <button
            type="submit"
            className={dangerous ? "danger" : "primary"}
            aria-disabled={disabled || change.isRunning}
          >
            {submit}
          </button>
        </div>
      </div>
    </form>
  );
}

/** The focus goes to the text and not to Done, where a second Enter would close it unread. */
function Outcome({ children }: { children: ReactNode }): ReactNode {
  return (
    <div className="stack" tabIndex={-1} ref={focus}>
      {children}
      <div className="dialog-foot">
        <div className="dialog-actions">
          <button type="button" className="primary" onClick={useDialog().finish}>
            Done
          </button>
        </div>
      </div>
    </div>
  );
}

function focus(element: HTMLElement | null): void {
  element?.focus();
}
