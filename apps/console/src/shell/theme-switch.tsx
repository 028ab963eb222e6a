import type { ReactNode } from "react";
import { Icon } from "../ui/icon.tsx";

const themeKey = "weave.theme";

export function restoreTheme(): void {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.theme = localStorage.getItem(themeKey) ?? preferred;
}

function switchTheme(): void {
  localStorage.setItem(themeKey, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  restoreTheme();
}

export function ThemeSwitch(): ReactNode {
  const label = "Switch between light and dark";
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} onClick={switchTheme}>
      <Icon name="theme" />
    </button>
  );
}
