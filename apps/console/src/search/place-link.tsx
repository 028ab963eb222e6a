import type { OutputOf } from "@weave-outbox/sdk";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { baseOf } from "../session/credentials.ts";
import { useSession } from "../session/session.ts";

export type Place = OutputOf<"search">["customers"][number];

export function customerOf({ project_name, environment_name }: Place): string {
  return `${project_name} / ${environment_name}`;
}

interface Props {
  place: Place;
  path: string;
  className?: string;
  children: ReactNode;
}

/** A link to a page of any environment in the tenant. A session belongs to one, so another is loaded afresh. */
export function PlaceLink({ place, path, ...link }: Props): ReactNode {
  const { scope, environment_id } = useSession();
  if (place.environment_id === environment_id) return <Link href={path} {...link} />;
  const [tenant = ""] = scope.split("/");
  return <a href={baseOf([tenant, place.project_name, place.environment_name]) + path} {...link} />;
}
