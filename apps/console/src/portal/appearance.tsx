import type { PortalAppearance } from "@weave-outbox/core";
import type { ReactNode } from "react";
import { Icon } from "../ui/icon.tsx";

/** The server writes it into the portal's page. The operator's console has none. */
export const appearance: Partial<PortalAppearance> = JSON.parse(
  document.getElementById("appearance")?.textContent ?? "{}",
);

export function applyAppearance(): void {
  const { accent_color, dark_accent_color, logo_url } = appearance;
  const root = document.documentElement;
  if (accent_color) root.style.setProperty("--brand-light", accent_color);
  if (dark_accent_color ?? accent_color)
    root.style.setProperty("--brand-dark", dark_accent_color ?? accent_color ?? "");
  root.classList.toggle("branded", Boolean(accent_color ?? dark_accent_color));
  const icon = document.querySelector("link[rel=icon]");
  if (logo_url) icon?.setAttribute("href", logo_url);
  else icon?.remove();
}

export function Brand(): ReactNode {
  const { name, logo_url } = appearance;
  return (
    <div className="brand tenant-brand">
      {logo_url ? <img src={logo_url} alt="" /> : <Icon name="bolt" />}
      <span>{name ?? "Webhooks"}</span>
    </div>
  );
}
