import { type ReactNode, useEffect, useRef } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { DeliveryPage } from "../deliveries/delivery-page.tsx";
import { EventPage } from "../events/event-page.tsx";
import { worded } from "../portal/place.ts";
import { SearchBox } from "../search/search-box.tsx";
import { SearchPage } from "../search/search-page.tsx";
import { startPage } from "../session/credentials.ts";
import { useSession } from "../session/session.ts";
import { SubscriptionPage } from "../subscriptions/subscription-page.tsx";
import { Dialogs } from "../ui/dialog.tsx";
import { Notices } from "../ui/notices.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { useSections } from "./sections.ts";
import { Sidebar } from "./sidebar.tsx";

export function Shell(): ReactNode {
  const sections = useSections();
  const { reach } = useSession();
  const firstHere = sections.find(({ path }) => path !== "/home") ?? sections[0];
  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  const shownLocation = useRef(location);
  useEffect(() => {
    if (shownLocation.current === location) return;
    shownLocation.current = location;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [location]);

  return (
    <div className="shell">
      <Sidebar sections={sections} onSkip={() => main.current?.focus()} />
      <main ref={main} tabIndex={-1}>
        <SearchBox />
        <Switch>
          {sections.map(({ path, page }) => (
            <Route key={path} path={path} component={page} />
          ))}
          <Route path="/subscriptions/:name">
            {({ name }) => <SubscriptionPage key={name} name={name} />}
          </Route>
          <Route path="/deliveries/:id">{({ id }) => <DeliveryPage key={id} id={id} />}</Route>
          <Route path="/events/:id">{({ id }) => <EventPage key={id} id={id} />}</Route>
          <Route path="/search" component={SearchPage} />
          <Route path={`/${startPage}`}>
            <Redirect to={reach === "tenant" ? "/home" : "/"} replace />
          </Route>
          {firstHere && (
            <Route path="/">
              <Redirect to={firstHere.path} replace />
            </Route>
          )}
          <Route>
            <Page title="Nothing here">
              <div className="card">
                <Empty
                  icon="warning"
                  title={worded("There is no such page for this token", "There is no such page")}
                >
                  Check the address.
                  {worded(" The console needs a role that reads deliveries or manages subscriptions.", "")}
                </Empty>
              </div>
            </Page>
          </Route>
        </Switch>
        <Notices />
        <Dialogs />
      </main>
    </div>
  );
}
