import { WeaveApiError } from "@weave-outbox/sdk";

/** A fault in one field of a form. The message goes on from the field's label, as in "must be a number". */
export class FieldError extends Error {
  readonly field: string;

  constructor(field: string, message: string) {
    super(message);
    this.field = field;
  }
}

type Control = HTMLInputElement | HTMLFieldSetElement;

/** The faults that an error names. Fields have the API's names, so its pointers lead to them. */
function faultsIn(error: Error): { field: string; part?: string; message: string }[] {
  if (error instanceof FieldError) return [error];
  if (!(error instanceof WeaveApiError) || ![403, 409, 422].includes(error.status)) return [];
  return error.diagnostics
    .map(({ path, message }) => {
      const [, field = "", part] = path.split("/");
      if (part && ["auth", "tls"].includes(field)) return { field: `${field}.${part}`, message };
      if (field === "filter" && part) return { field, message, part: path.split("/").slice(2).join(" ") };
      const isNamedPart = ["headers", "metadata"].includes(field);
      return { field, message, part: isNamedPart ? part : undefined };
    })
    .filter(({ field }) => field);
}

function controlNamed(form: HTMLFormElement | undefined, field: string): Control | undefined {
  return form?.querySelector<Control>(`[name="${CSS.escape(field)}"]`) ?? undefined;
}

function labelOf(field: string, form?: HTMLFormElement): string {
  const control = controlNamed(form, field);
  const label =
    control instanceof HTMLFieldSetElement ? control.querySelector("legend") : control?.labels?.[0];
  return label?.textContent ?? field.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

/** What to tell a person about an error, with any field at fault named by its label. */
export function plainMessage(error: Error, form?: HTMLFormElement): string {
  const sentences = faultsIn(error).map(
    ({ field, part, message }) =>
      `${labelOf(field, form)}${part ? `, ${part}` : ""}: ${message.replace(/[^.?]$/, "$&.")}`,
  );
  if (sentences.length > 0) return [...new Set(sentences)].slice(0, 3).join(" ");
  const isOurs = error instanceof WeaveApiError && error.status >= 500;
  return isOurs ? `${error.message} Request ${error.requestId}.` : error.message;
}

/** Marks the first field at fault, opens the section that holds it, and moves there. */
export function pointAtFault(form: HTMLFormElement, error: Error): void {
  const control = controlNamed(form, faultsIn(error)[0]?.field ?? "");
  if (!control) return;
  control.closest("details")?.setAttribute("open", "");
  control.ariaInvalid = "true";
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: "center" });
}

export function clearFaults(form: HTMLFormElement): void {
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** The first field that breaks its own constraints. The browser says nothing of one in a closed section. */
export function brokenConstraint(form: HTMLFormElement): FieldError | undefined {
  const input = form.querySelector<HTMLInputElement>("input:invalid");
  return input ? new FieldError(input.name, constraintOf(input)) : undefined;
}

function constraintOf({ validity, type, min, max, title }: HTMLInputElement): string {
  if (validity.valueMissing) return "is required";
  if (type !== "number") return title || "is not complete";
  if (validity.rangeUnderflow) return `must be at least ${min}`;
  if (validity.rangeOverflow) return `must be at most ${max}`;
  return validity.stepMismatch ? "must be a whole number" : "must be a number";
}
