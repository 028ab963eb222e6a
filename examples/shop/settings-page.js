// A store's settings. Its webhooks are Weave's portal, in a frame, opened by a new link on each visit.
import { createClient } from "weave-outbox/sdk";

const { WEAVE_BASE_URL = "http://127.0.0.1:8080", WEAVE_TOKEN } = process.env;

export const logo = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
  <rect width="32" height="32" rx="8" fill="#0f766e"/>
  <path d="M8 13h16l-1.5 11h-13zM12 13a4 5 0 0 1 8 0" fill="none" stroke="#fff" stroke-width="2" stroke-linejoin="round"/>
</svg>`;

/** `store` holds only letters, digits, _ and -, so it is safe in the page. */
export async function settingsPage({ tenant, store, address }) {
  const weave = createClient({
    baseUrl: WEAVE_BASE_URL,
    token: WEAVE_TOKEN,
    tenant,
    project: store,
    environment: "default",
  });
  const link = await weave.createPortalLink({
    event_types: ["order.placed"],
    create_scope: true,
    actor: `owner of ${store}`,
    return_url: address,
  });
  return `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="/logo.svg">
<title>Settings · Cornershop</title>
<style>
  body { display: flex; flex-direction: column; height: 100dvh; margin: 0; font: 15px system-ui, sans-serif; }
  header { display: flex; align-items: center; gap: 1rem; padding: 0.75rem 1rem; background: #134e4a; color: #fff; }
  h1 { flex: 1; margin: 0; font-size: 1rem; }
  button { padding: 0.4rem 0.75rem; border: 0; border-radius: 0.5rem; font: inherit; cursor: pointer; }
  iframe { flex: 1; width: 100%; border: 0; }
</style>
<header>
  <h1>${store} / Settings</h1>
  <button onclick="fetch('orders', { method: 'POST', body: JSON.stringify({ item: 'tea', quantity: 2 }) })">Place an order</button>
</header>
<iframe src="${link.url}" title="Webhooks" allow="clipboard-write"></iframe>
</html>`;
}
