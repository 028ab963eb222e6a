import { createRoot } from "react-dom/client";
import { adoptAddress } from "./session/credentials.ts";
import { SessionGate } from "./session/session-gate.tsx";
import { Shell } from "./shell/shell.tsx";
import { restoreTheme } from "./shell/theme-switch.tsx";
import { ignoreRepeatedPresses } from "./ui/repeated-presses.ts";

restoreTheme();
ignoreRepeatedPresses();
// Opening a new link to the page that is already shown changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

createRoot(document.getElementById("root") as HTMLElement).render(
  <SessionGate {...adoptAddress()}>
    <Shell />
  </SessionGate>,
);
