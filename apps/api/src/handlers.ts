import { auditHandlers } from "./access/audit.ts";
import { grantHandlers } from "./access/grants.ts";
import { identityHandlers } from "./access/identity.ts";
import { principalHandlers } from "./access/principals.ts";
import { scopeHandlers } from "./access/scopes.ts";
import { tokenHandlers } from "./access/tokens.ts";
import type { Handlers } from "./call.ts";
import { eventTypeHandlers } from "./catalogue/event-types.ts";
import { attemptDetailHandlers } from "./deliveries/attempt-details.ts";
import { deliveryHandlers } from "./deliveries/deliveries.ts";
import { bulkDeliveryHandlers } from "./deliveries/in-bulk.ts";
import { replayHandlers } from "./deliveries/replay.ts";
import { summaryHandlers } from "./deliveries/summaries.ts";
import { erasureHandlers } from "./events/erasure.ts";
import { eventHandlers } from "./events/events.ts";
import { sourceHandlers } from "./events/sources.ts";
import { deletionHandlers } from "./operations/deletion.ts";
import { switchHandlers } from "./operations/switches.ts";
import { portalLinkHandlers } from "./portal/links.ts";
import { portalSettingsHandlers } from "./portal/settings.ts";
import { searchHandlers } from "./search/search.ts";
import { bindingHandlers } from "./subscriptions/bindings.ts";
import { connectionHandlers } from "./subscriptions/connections.ts";
import { defaultsHandlers } from "./subscriptions/defaults.ts";
import { importHandlers } from "./subscriptions/import.ts";
import { lifecycleHandlers } from "./subscriptions/lifecycle.ts";
import { saveHandlers } from "./subscriptions/save.ts";
import { secretHandlers } from "./subscriptions/secrets.ts";
import { subscriptionHandlers } from "./subscriptions/subscriptions.ts";
import { transferHandlers } from "./subscriptions/transfer.ts";

/** A route without a handler here fails to compile. */
export const handlers: Handlers = {
  ...auditHandlers,
  ...grantHandlers,
  ...identityHandlers,
  ...principalHandlers,
  ...scopeHandlers,
  ...tokenHandlers,
  ...deliveryHandlers,
  ...attemptDetailHandlers,
  ...bulkDeliveryHandlers,
  ...replayHandlers,
  ...summaryHandlers,
  ...eventHandlers,
  ...eventTypeHandlers,
  ...erasureHandlers,
  ...searchHandlers,
  ...sourceHandlers,
  ...deletionHandlers,
  ...switchHandlers,
  ...portalLinkHandlers,
  ...portalSettingsHandlers,
  ...bindingHandlers,
  ...connectionHandlers,
  ...defaultsHandlers,
  ...importHandlers,
  ...lifecycleHandlers,
  ...saveHandlers,
  ...secretHandlers,
  ...subscriptionHandlers,
  ...transferHandlers,
};
