import { createContext, type ReactNode, use, useEffect, useId, useRef, useState } from "react";
import { Icon } from "./icon.tsx";
import { announce } from "./notices.tsx";

interface Opening {
  title: string;
  content: ReactNode;
}

interface DialogControls {
  /** What the person does to leave. While the dialog is kept, that only hides it. */
  dismiss(): void;
  /** Keeps the dialog for a request's result. */
  keep(): void;
  /** Shows the result, even if the dialog was hidden. */
  show(): void;
  /** Ends it, with nothing more to show. */
  finish(): void;
}

const ControlsContext = createContext<DialogControls | null>(null);

export function useDialog(): DialogControls {
  return use(ControlsContext) as DialogControls;
}

const openings = new EventTarget();
let lastKey = 0;

interface DialogButtonProps {
  label: ReactNode;
  title: string;
  className?: string;
  /** As they were when the button was pressed: a live update changes nothing under the person's hands. */
  children: ReactNode;
}

export function DialogButton({ label, title, className, children }: DialogButtonProps): ReactNode {
  const open = (): void => {
    openings.dispatchEvent(new CustomEvent<Opening>("open", { detail: { title, content: children } }));
  };
  return (
    <button type="button" className={className} aria-haspopup="dialog" onClick={open}>
      {label}
    </button>
  );
}

/** Holds every dialog, so that one outlives the button, the row and the page that it came from. */
export function Dialogs(): ReactNode {
  const [dialogs, setDialogs] = useState<(Opening & { key: number })[]>([]);
  useEffect(() => {
    const add = (event: Event): void => {
      const dialog = { ...(event as CustomEvent<Opening>).detail, key: ++lastKey };
      setDialogs((others) => [...others, dialog]);
    };
    openings.addEventListener("open", add);
    return () => openings.removeEventListener("open", add);
  }, []);
  return dialogs.map(({ key, ...opening }) => (
    <Dialog key={key} {...opening} onEnd={() => setDialogs((all) => all.filter((one) => one.key !== key))} />
  ));
}

function Dialog({ title, content, onEnd }: Opening & { onEnd(): void }): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const isKept = useRef(false);
  const titleId = useId();
  useEffect(() => {
    element.current?.showModal();
    element.current?.querySelector<HTMLElement>("input:not([readonly])")?.focus();
  }, []);

  const controls: DialogControls = {
    dismiss: () => element.current?.close(),
    keep() {
      isKept.current = true;
    },
    show() {
      isKept.current = false;
      if (!element.current?.open) element.current?.showModal();
    },
    finish() {
      isKept.current = false;
      element.current?.close();
      onEnd();
    },
  };
  const onClose = (): void => {
    // The event comes a moment after the closing, and a result may have opened it again.
    if (element.current?.open) return;
    if (isKept.current) announce("Still working. The result will appear here.");
    else onEnd();
  };
  return (
    <dialog ref={element} aria-labelledby={titleId} onClose={onClose}>
      <div className="dialog-head">
        <h2 id={titleId}>{title}</h2>
        <button type="button" className="icon-button" aria-label="Close dialog" onClick={controls.dismiss}>
          <Icon name="close" />
        </button>
      </div>
      <ControlsContext value={controls}>{content}</ControlsContext>
    </dialog>
  );
}
