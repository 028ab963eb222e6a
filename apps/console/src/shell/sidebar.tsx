import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { useListAddress } from "../deliveries/list-address.ts";
import { Brand } from "../portal/appearance.tsx";
import { PortalAccount } from "../portal/portal-account.tsx";
import { signOut } from "../session/credentials.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/icon.tsx";
import logo from "./logo.svg";
import { ScopeSwitcher } from "./scope-switcher.tsx";
import type { Section } from "./sections.ts";
import { ThemeSwitch } from "./theme-switch.tsx";

export function Sidebar({ sections, onSkip }: { sections: Section[]; onSkip(): void }): ReactNode {
  const { name, portal_link } = useSession();
  const [location] = useLocation();
  const listAddress = useListAddress();
  return (
    <header className="sidebar">
      <button type="button" className="skip" onClick={onSkip}>
        Skip to content
      </button>
      {portal_link ? (
        <Brand />
      ) : (
        <div className="brand">
          <img src={logo} alt="" width={28} height={28} />
          <span className="wide-only">Weave Outbox</span>
        </div>
      )}
      {!portal_link && <ScopeSwitcher />}
      <nav aria-label="Sections">
        {sections.map(({ path, title, icon }) => (
          <Link
            key={path}
            href={path === "/deliveries" ? listAddress : path}
            aria-current={`/${location.split("/")[1]}` === path ? "page" : undefined}
          >
            <Icon name={icon} />
            {title}
          </Link>
        ))}
      </nav>
      {portal_link ? (
        <PortalAccount />
      ) : (
        <div className="account">
          <span className="muted wide-only">{name}</span>
          <ThemeSwitch />
          <button
            type="button"
            className="icon-button"
            aria-label="Sign out"
            title="Sign out"
            onClick={signOut}
          >
            <Icon name="leave" />
          </button>
        </div>
      )}
    </header>
  );
}
