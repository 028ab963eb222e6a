import type { ReactNode } from "react";
import { Field, Labelled } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";

function Fields({ current }: SectionProps): ReactNode {
  return (
    <>
      {current?.kind === "reviewed" ? (
        <Field
          label="Path"
          name="path"
          defaultValue={current.path}
          required
          hint="On the same reviewed connection. An edit makes you its owner, and applies only to later events."
        />
      ) : (
        <Field
          label="URL"
          name="url"
          type="url"
          defaultValue={current?.url ?? ""}
          required
          title="must be a whole address, such as https://example.com/webhooks"
          placeholder="https://example.com/webhooks"
          hint={current && "Every later attempt uses what you save, including those of waiting deliveries."}
        />
      )}
      <Labelled label="Description">
        {(links) => (
          <textarea
            {...links}
            name="description"
            rows={1}
            defaultValue={current?.description ?? ""}
            placeholder="Optional"
          />
        )}
      </Labelled>
    </>
  );
}

export const targetSection: FormSection = {
  Fields,
  read({ url, path, description = "" }, current) {
    // A text area changes line ends by itself, which is no edit.
    const isKept = description === (current?.description ?? "").replace(/\r\n?/g, "\n").trim();
    return { url, path, description: isKept ? undefined : description || null };
  },
};
