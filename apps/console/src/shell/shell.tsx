import { type ReactNode, useEffect, useRef } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { DeliveriesPage } from "../deliveries/deliveries-page.tsx";
import { DeliveryPage } from "../deliveries/delivery-page.tsx";
import { IncidentsPage } from "../incidents/incidents-page.tsx";
import { OverviewPage } from "../overview/overview-page.tsx";
import { PortalLinksPage } from "../portal/portal-links-page.tsx";
import { signOut } from "../session/credentials.ts";
import { useSession } from "../session/session.ts";
import { SubscriptionPage } from "../subscriptions/subscription-page.tsx";
import { SubscriptionsPage } from "../subscriptions/subscriptions-page.tsx";
import { Icon } from "../ui/icon.tsx";
import { Notices } from "../ui/notices.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import logo from "./logo.svg";
import { ScopeSwitcher } from "./scope-switcher.tsx";
import { ThemeSwitch } from "./theme-switch.tsx";

export function Shell(): ReactNode {
  const { name, portal_link, maySome, mayMakeLinks } = useSession();
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownLocation = useRef(location);
  useEffect(() => {
    if (shownLocation.current === location) return;
    shownLocation.current = location;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [location]);

  const reads = maySome("delivery.read");
  const sections = (
    [
      { path: "/", title: "Overview", icon: "chart", page: OverviewPage, allowed: reads },
      {
        path: "/subscriptions",
        title: "Subscriptions",
        icon: "target",
        page: SubscriptionsPage,
        allowed: reads || maySome("subscription.manage"),
      },
      { path: "/deliveries", title: "Deliveries", icon: "send", page: DeliveriesPage, allowed: reads },
      { path: "/incidents", title: "Incidents", icon: "warning", page: IncidentsPage, allowed: reads },
      {
        path: "/portal-links",
        title: "Portal links",
        icon: "link",
        page: PortalLinksPage,
        allowed: mayMakeLinks,
      },
    ] as const
  ).filter(({ allowed }) => allowed);

  return (
    <div className="shell">
      <header className="sidebar">
        <button type="button" className="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <div className="brand">
          <img src={logo} alt="" width={28} height={28} />
          <span className={portal_link ? undefined : "wide-only"}>
            {portal_link ? "Webhooks" : "Weave Outbox"}
          </span>
        </div>
        {!portal_link && <ScopeSwitcher />}
        <nav aria-label="Sections">
          {sections.map(({ path, title, icon }) => (
            <Link
              key={path}
              href={path}
              aria-current={`/${location.split("/")[1]}` === path ? "page" : undefined}
            >
              <Icon name={icon} />
              {title}
            </Link>
          ))}
        </nav>
        <div className="account">
          <span className="muted wide-only">
            {portal_link ? (
              <>
                Link expires <Time at={portal_link.expires_at} />
              </>
            ) : (
              name
            )}
          </span>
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
      </header>
      <main ref={main} tabIndex={-1}>
        <Switch>
          {sections.map(({ path, page }) => (
            <Route key={path} path={path} component={page} />
          ))}
          <Route path="/subscriptions/:name">
            {({ name }) => <SubscriptionPage key={name} name={name} />}
          </Route>
          <Route path="/deliveries/:id">{({ id }) => <DeliveryPage key={id} id={id} />}</Route>
          {sections[0] && (
            <Route path="/">
              <Redirect to={sections[0].path} replace />
            </Route>
          )}
          <Route>
            <Page title="Nothing here">
              <div className="card">
                <Empty icon="warning" title="There is no such page for this token">
                  Check the address. The console needs a role that reads deliveries or manages subscriptions.
                </Empty>
              </div>
            </Page>
          </Route>
        </Switch>
        <Notices />
      </main>
    </div>
  );
}
