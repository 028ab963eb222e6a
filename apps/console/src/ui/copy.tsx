import type { ReactNode } from "react";
import { Icon } from "./icon.tsx";
import { announce } from "./notices.tsx";

export async function copyText(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    announce(`Copied the ${what}.`);
  } catch {
    announce("The browser does not allow copying here. Select the text instead.", true);
  }
}

export function CopyButton({ text, what }: { text: string; what: string }): ReactNode {
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={`Copy the ${what}`}
      title="Copy"
      onClick={() => copyText(text, what)}
    >
      <Icon name="copy" />
    </button>
  );
}

export function Copyable({ text, what }: { text: string; what: string }): ReactNode {
  return (
    <span className="copyable">
      <code>{text}</code>
      <CopyButton text={text} what={what} />
    </span>
  );
}
