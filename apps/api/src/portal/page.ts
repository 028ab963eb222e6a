import { type PortalAppearance, scopeNameSchema } from "@weave-outbox/core";
import { type Database, defaultPortalSettings, isOutage, readPortalSettings } from "@weave-outbox/store";
import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Services } from "../call.ts";
import { securityPolicy } from "../console/security-policy.ts";

const portalPath = "/console/:tenant/:project/:environment/portal";

/** The console's page as a tenant's portal: it carries the tenant's appearance, and listed sites may frame it. */
export function portalPageRoutes(server: FastifyInstance, { db, embedding }: Services, page: string): void {
  // An application that serves the portal itself may always frame it.
  const ownPages = embedding ? ["'self'"] : [];
  for (const address of [portalPath, `${portalPath}/*`]) {
    server.get(address, async ({ params }: FastifyRequest<{ Params: { tenant: string } }>, reply) => {
      const { origins, name, logo_url, accent_color, dark_accent_color, theme, return_url } =
        await settingsOf(db, params.tenant);
      const images = logo_url ? [new URL(logo_url).origin] : [];
      return reply
        .header("content-security-policy", securityPolicy({ images, framers: [...ownPages, ...origins] }))
        .type("text/html; charset=utf-8")
        .send(withAppearance(page, { name, logo_url, accent_color, dark_accent_color, theme, return_url }));
    });
  }
}

async function settingsOf(db: Database, tenant: string): Promise<typeof defaultPortalSettings> {
  if (!scopeNameSchema.safeParse(tenant).success) return defaultPortalSettings;
  try {
    return await readPortalSettings(db, tenant);
  } catch (error) {
    // The plain page can still offer to try again.
    if (isOutage(error)) return defaultPortalSettings;
    throw error;
  }
}

function withAppearance(page: string, appearance: PortalAppearance): string {
  const json = JSON.stringify(appearance).replaceAll("<", "\\u003c");
  return page.replace(
    "</head>",
    () => `<script id="appearance" type="application/json">${json}</script></head>`,
  );
}
