import type { UseMutationResult } from "@tanstack/react-query";
import { createContext, type ReactNode, use, useId, useRef, useState } from "react";
import { onSubmit, type Values } from "./form.tsx";
import { Icon } from "./icon.tsx";
import { Failure } from "./states.tsx";

const CloseContext = createContext(() => {});

interface DialogButtonProps {
  label: ReactNode;
  title: string;
  className?: string;
  children: ReactNode;
}

function showModal(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
  dialog?.querySelector<HTMLElement>("input:not([readonly])")?.focus();
}

/** A button that opens a modal dialog. Its content exists only while it is open. */
export function DialogButton({ label, title, className, children }: DialogButtonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const titleId = useId();
  const close = (): void => {
    setOpen(false);
    requestAnimationFrame(() => button.current?.focus());
  };
  return (
    <>
      <button
        ref={button}
        type="button"
        className={className}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {isOpen && (
        <dialog ref={showModal} aria-labelledby={titleId} onClose={close}>
          <div className="dialog-head">
            <h2 id={titleId}>{title}</h2>
            <button type="button" className="icon-button" aria-label="Close dialog" onClick={close}>
              <Icon name="close" />
            </button>
          </div>
          <CloseContext value={close}>{children}</CloseContext>
        </dialog>
      )}
    </>
  );
}

interface DialogFormProps<Result> {
  change: UseMutationResult<Result, Error, Values>;
  submit: string;
  dangerous?: boolean;
  disabled?: boolean;
  /** Shown in place of the form once it has succeeded. Without it, the dialog closes. */
  outcome?: (result: Result) => ReactNode;
  children: ReactNode;
}

export function DialogForm<Result>({
  change,
  submit,
  dangerous,
  disabled,
  outcome,
  children,
}: DialogFormProps<Result>): ReactNode {
  const close = use(CloseContext);
  if (outcome && change.isSuccess) {
    return (
      <div className="stack">
        {outcome(change.data)}
        <div className="dialog-actions">
          <button type="button" className="primary" ref={focus} onClick={close}>
            Done
          </button>
        </div>
      </div>
    );
  }
  return (
    <form
      className="stack"
      onSubmit={onSubmit((values) => change.mutate(values, { onSuccess: outcome ? undefined : close }))}
    >
      {children}
      {change.error && <Failure error={change.error} />}
      <div className="dialog-actions">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button
          type="submit"
          className={dangerous ? "danger" : "primary"}
          disabled={disabled || change.isPending}
        >
          {submit}
        </button>
      </div>
    </form>
  );
}

function focus(element: HTMLElement | null): void {
  element?.focus();
}
