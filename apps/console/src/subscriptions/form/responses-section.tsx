import type { ReactNode } from "react";
import { Checkbox } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";

function Fields({ current }: SectionProps): ReactNode {
  return (
    <Checkbox
      label="Keep the first 1 KiB of each failed response, encrypted"
      name="keep_responses"
      defaultChecked={current?.keep_responses ?? true}
    />
  );
}

export const responsesSection: FormSection = {
  byUrlOnly: true,
  Fields,
  read: (values) => ({ keep_responses: "keep_responses" in values }),
};
