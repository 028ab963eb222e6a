import type { FormEvent, ReactNode } from "react";
import { useLocation, useSearchParams } from "wouter";
import { useSession } from "../session/session.ts";
import { valuesOf } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";

export function SearchBox(): ReactNode {
  const { portal_link, maySome } = useSession();
  const [, navigate] = useLocation();
  const shown = useSearchParams()[0].get("q") ?? "";
  if (portal_link || !(maySome("delivery.read") || maySome("subscription.manage"))) return null;

  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const { q } = valuesOf(event.currentTarget);
    if (q) navigate(`/search?${new URLSearchParams({ q })}`);
  }
  return (
    <form className="search-box" onSubmit={onSubmit}>
      <Icon name="search" />
      <input
        key={shown}
        type="search"
        name="q"
        aria-label="Search all customers"
        placeholder="Search for a customer, id, key, tag or URL"
        defaultValue={shown}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
      />
    </form>
  );
}
