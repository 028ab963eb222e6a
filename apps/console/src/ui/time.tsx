import { type ReactNode, useEffect, useState } from "react";
import { formatAge, formatMoment } from "./format.ts";

/** How long ago, or how long until. The exact time is in its tooltip. */
export function Time({ at }: { at: string }): ReactNode {
  const [, setTick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTick((tick) => tick + 1), 5_000);
    return () => clearInterval(timer);
  }, []);
  const seconds = Math.round((Date.now() - Date.parse(at)) / 1_000);
  const span = formatAge(Math.abs(seconds));
  return (
    <time dateTime={at} title={formatMoment(at)}>
      {seconds < 0 ? `in ${span}` : seconds < 5 ? "just now" : `${span} ago`}
    </time>
  );
}
