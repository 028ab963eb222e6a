import { createContext, type ReactNode, use } from "react";
import { useSession } from "../session/session.ts";
import { ThemeSwitch } from "../shell/theme-switch.tsx";
import { Icon } from "../ui/icon.tsx";
import { Badge } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { appearance } from "./appearance.tsx";
import { isFramed } from "./place.ts";

export const LeaveContext = createContext<() => void>(() => {});

/** From a frame it loads the whole page again, which gives the frame a new link. */
export function WayBack({ url }: { url: string }): ReactNode {
  return (
    <a href={url} target="_top" className="way-back">
      <Icon name="back" />
      <span>{appearance.name ? `Back to ${appearance.name}` : "Go back"}</span>
    </a>
  );
}

/** In a frame, the page around it does the signing out and the leading back. */
export function PortalAccount(): ReactNode {
  const link = useSession().portal_link;
  const leave = use(LeaveContext);
  const wayBack = link?.return_url ?? appearance.return_url;
  return (
    <div className="account portal-account">
      {link?.read_only && <Badge tone="neutral">View only</Badge>}
      {wayBack && !isFramed && <WayBack url={wayBack} />}
      <div className="row">
        {link && !isFramed && (
          <span className="muted wide-only">
            Link expires <Time at={link.expires_at} />
          </span>
        )}
        {!appearance.theme && <ThemeSwitch />}
        {!isFramed && (
          <button
            type="button"
            className="icon-button"
            aria-label="Sign out"
            title="Sign out"
            onClick={leave}
          >
            <Icon name="leave" />
          </button>
        )}
      </div>
    </div>
  );
}
