import { type Family, field } from "./definition.ts";
import { defaultableSettings } from "./subscriptions.ts";

// biome-ignore format: a table
export const subscriptionDefaults: Family = {
  name: "subscription-defaults",
  summary: "Set the defaults for a tenant's new subscriptions",
  commands: [
    { name: "read", summary: "Show the defaults", operation: "readSubscriptionDefaults", examples: [""] },
    {
      name: "update", summary: "Change the given defaults; existing subscriptions stay as they are", operation: "updateSubscriptionDefaults",
      fields: [...defaultableSettings, field("--reset <fields...>", "remove these defaults, such as envelope or retry", "nulls", "")],
      examples: ["--no-envelope --header-prefix svix --timeout-seconds 30", "--format cloudevents --reset envelope header_prefix"],
    },
  ],
};
