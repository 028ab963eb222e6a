import { createRoot } from "react-dom/client";
import { applyAppearance } from "./portal/appearance.tsx";
import { adoptLinkToken, linkTokenInAddress } from "./portal/link-storage.ts";
import { addressInPortal, isPortal } from "./portal/place.ts";
import { PortalGate } from "./portal/portal-gate.tsx";
import { adoptAddress } from "./session/credentials.ts";
import { SessionGate } from "./session/session-gate.tsx";
import { Shell } from "./shell/shell.tsx";
import { restoreTheme } from "./shell/theme-switch.tsx";
import { ignoreRepeatedPresses } from "./ui/repeated-presses.ts";

restoreTheme();
ignoreRepeatedPresses();
// Opening a new link to the page that is already shown changes only the fragment.
addEventListener("hashchange", () => location.hash.startsWith("#token=") && location.reload());

const root = createRoot(document.getElementById("root") as HTMLElement);
if (isPortal) {
  applyAppearance();
  root.render(
    <PortalGate token={adoptLinkToken()}>
      <Shell />
    </PortalGate>,
  );
} else if (linkTokenInAddress()) {
  location.replace(addressInPortal());
} else {
  root.render(
    <SessionGate {...adoptAddress()}>
      <Shell />
    </SessionGate>,
  );
}
