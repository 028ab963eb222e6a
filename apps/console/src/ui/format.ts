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

export function formatSpan(seconds: number): string {
  if (seconds < 60) return `${seconds < 10 ? Number(seconds.toFixed(2)) : Math.round(seconds)} s`;
  if (seconds < 3_600) return `${Math.round(seconds / 60)} min`;
  return seconds < 2 * 86_400 ? `${Math.round(seconds / 3_600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function formatMoment(
  at: string,
  parts: Intl.DateTimeFormatOptions = { dateStyle: "medium", timeStyle: "long" },
): string {
  return new Date(at).toLocaleString(locale, { hourCycle: "h23", ...parts });
}

/** The value of a `datetime-local` input. Empty for what is not a time. */
export function toLocalInput(at: string): string {
  const moment = new Date(at);
  const shifted = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 19) ?? "";
}

export function fromLocalInput(value: string): string | undefined {
  return new Date(value).toJSON() ?? undefined;
}
