import type { ReactNode } from "react";
import { isPortal } from "../../portal/place.ts";
import { Checkbox } from "../../ui/form.tsx";
import type { FormSection, SectionProps } from "./section.ts";

function Fields({ current }: SectionProps): ReactNode {
  if (isPortal) return null;
  return (
    <Checkbox
      label="The customer manages it in their portal, where they see its secret and history"
      name="portal"
      defaultChecked={current?.portal}
    />
  );
}

export const ownerSection: FormSection = {
  byUrlOnly: true,
  Fields,
  read: (values) => (isPortal ? {} : { portal: "portal" in values }),
};
