import type { ReactNode } from "react";
import { Checkbox } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";
import { useDefaults } from "./use-defaults.ts";

function Fields({ current }: SectionProps): ReactNode {
  const defaults = useDefaults(current);
  const keeps = current?.keep_responses ?? defaults.keep_responses ?? true;
  return (
    <Checkbox
      key={String(keeps)}
      label="Keep the first 1 KiB of each failed response, encrypted"
      name="keep_responses"
      defaultChecked={keeps}
    />
  );
}

export const responsesSection: FormSection = {
  byUrlOnly: true,
  Fields,
  read: (values) => ({ keep_responses: "keep_responses" in values }),
};
