// The text is English, so its numbers are too.
const locale = "en";

export function formatCount(count: number): string {
  return count.toLocaleString(locale);
}

export function formatCompact(count: number): string {
  return count.toLocaleString(locale, { notation: "compact" });
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Rounds down, so that 100% means no failure at all. */
export function formatShare(share: number | null): string {
  if (share === null) return "–";
  return (Math.floor(share * 1_000 + 1e-9) / 1_000).toLocaleString(locale, {
    style: "percent",
    maximumFractionDigits: 1,
  });
}

export function formatLatency(ms: number | null): string {
  if (ms === null) return "–";
  return ms < 1_000 ? `${Math.round(ms)} ms` : `${Number((ms / 1_000).toFixed(1))} s`;
}

const units = [
  [86_400, "day", "days"],
  [3_600, "h", "h"],
  [60, "min", "min"],
] as const;

/** Exact, as in "1 h 30 min" or "12.5 s". */
export function formatDuration(seconds: number): string {
  const parts: string[] = [];
  let rest = seconds;
  for (const [size, one, many] of units) {
    if (rest >= size) parts.push(counted(Math.floor(rest / size), one, many));
    rest %= size;
  }
  // Six places drop the binary noise that the remainder leaves.
  if (rest > 0 || parts.length === 0) parts.push(`${Number(rest.toFixed(6))} s`);
  return parts.join(" ");
}

/** A span that changes as it is read, without the units too small to matter beside it. */
export function formatAge(seconds: number): string {
  const step = seconds >= 86_400 ? 3_600 : seconds >= 60 ? 60 : 1;
  return formatDuration(Math.floor(seconds / step) * step);
}

export function formatMoment(
  at: string,
  parts: Intl.DateTimeFormatOptions = { dateStyle: "medium", timeStyle: "long" },
): string {
  return new Date(at).toLocaleString(locale, { hourCycle: "h23", ...parts });
}
