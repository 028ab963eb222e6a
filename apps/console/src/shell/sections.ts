import type { ReactNode } from "react";
import { AccessPage, useAccessRights } from "../access/access-page.tsx";
import { useCatalogue } from "../catalogue/catalogue.ts";
import { EventTypesPage } from "../catalogue/event-types-page.tsx";
import { DeliveriesPage } from "../deliveries/deliveries-page.tsx";
import { EventsPage } from "../events/events-page.tsx";
import { HomePage } from "../home/home-page.tsx";
import { IncidentsPage } from "../incidents/incidents-page.tsx";
import { OverviewPage } from "../overview/overview-page.tsx";
import { PortalLinksPage } from "../portal/portal-links-page.tsx";
import { useSession } from "../session/session.ts";
import { SubscriptionsPage } from "../subscriptions/subscriptions-page.tsx";
import type { IconName } from "../ui/icon.tsx";

export interface Section {
  path: string;
  title: string;
  icon: IconName;
  page(): ReactNode;
  allowed: boolean;
}

/** The top-level pages that this token may open. */
export function useSections(): Section[] {
  const { may, maySome, portal_link, mayMakeLinks, reach } = useSession();
  const { managesAccess } = useAccessRights();
  const reads = maySome("delivery.read");
  const subscribes = reads || maySome("subscription.manage");
  const offersTypes = Boolean(useCatalogue(portal_link !== null).data?.length);
  const sections: Section[] = [
    { path: "/home", title: "Home", icon: "home", page: HomePage, allowed: reach !== "environment" },
    { path: "/", title: "Overview", icon: "chart", page: OverviewPage, allowed: reads },
    {
      path: "/subscriptions",
      title: "Subscriptions",
      icon: "target",
      page: SubscriptionsPage,
      allowed: subscribes,
    },
    {
      path: "/events",
      title: "Events",
      icon: "bolt",
      page: EventsPage,
      allowed: !portal_link && may("event.read"),
    },
    { path: "/deliveries", title: "Deliveries", icon: "send", page: DeliveriesPage, allowed: reads },
    { path: "/incidents", title: "Incidents", icon: "warning", page: IncidentsPage, allowed: reads },
    {
      path: "/event-types",
      title: "Event types",
      icon: "book",
      page: EventTypesPage,
      allowed: portal_link ? offersTypes : subscribes,
    },
    {
      path: "/portal-links",
      title: "Portal links",
      icon: "link",
      page: PortalLinksPage,
      allowed: mayMakeLinks,
    },
    { path: "/access", title: "Access", icon: "key", page: AccessPage, allowed: managesAccess },
  ];
  return sections.filter(({ allowed }) => allowed);
}
