import type { ReactNode } from "react";
import { appearance } from "../portal/appearance.tsx";
import { Icon } from "../ui/icon.tsx";
import { recall, remember } from "../ui/storage.ts";

const themeKey = "weave.theme";

export function restoreTheme(): void {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = appearance.theme ?? recall("localStorage", themeKey) ?? preferred;
}

function switchTheme(): void {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  remember("localStorage", themeKey, dataset.theme);
}

export function ThemeSwitch(): ReactNode {
  const label = "Switch between light and dark";
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} onClick={switchTheme}>
      <Icon name="theme" />
    </button>
  );
}
