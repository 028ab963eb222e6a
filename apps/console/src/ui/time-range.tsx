import { type ReactNode, type SyntheticEvent, useState } from "react";

export interface TimeRange {
  since?: string;
  until?: string;
}

/** One end of a range as it is typed, in local time. `isPartial` is a date or a time that is half typed. */
interface Bound {
  date: string;
  time: string;
  isPartial: boolean;
}

type Draft = Record<keyof TimeRange, Bound>;

const labels = { since: "From", until: "Until" };
const ends = ["since", "until"] as const;

function boundOf(at = ""): Bound {
  const moment = new Date(at);
  const local = new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toJSON() ?? "";
  return { date: local.slice(0, 10), time: local.slice(11, 19).replace(/:00$/, ""), isPartial: false };
}

/** A date with no time stands for its whole day. */
function momentOf({ date, time }: Bound, end: keyof TimeRange): string | undefined {
  const moment = new Date(`${date}T${time || (end === "since" ? "00:00" : "24:00")}`);
  return date ? moment.toJSON() : undefined;
}

function read(draft: Draft): { range: TimeRange; fault?: string } {
  const range = { since: momentOf(draft.since, "since"), until: momentOf(draft.until, "until") };
  for (const end of ends) {
    const { date, time, isPartial } = draft[end];
    if (isPartial) return { range, fault: `${labels[end]} is half typed. Finish it, or clear it.` };
    if (time && !date) return { range, fault: `${labels[end]} has a time but no date. Give it a date.` };
  }
  const isReversed = range.since && range.until && range.until <= range.since;
  return { range, fault: isReversed ? "Until must be later than From." : undefined };
}

interface RangeInput {
  fields: ReactNode;
  range: TimeRange;
  /** Why the fields stand for no range, if they do not. */
  fault?: string;
  clear(): void;
}

/** The From and Until fields. They follow `given` when something else changes it. */
export function useTimeRange(given: TimeRange, onChange?: (range: TimeRange) => void): RangeInput {
  const draftOf = ({ since, until }: TimeRange): Draft => ({ since: boundOf(since), until: boundOf(until) });
  const [draft, setDraft] = useState(() => draftOf(given));
  const [followed, setFollowed] = useState(given);
  // Only a new input loses a half-typed value.
  const [clearings, setClearings] = useState(0);
  const typed = read(draft);
  if (!isSame(given, followed)) {
    setFollowed(given);
    if (!isSame(given, typed.range)) setDraft(draftOf(given));
  }

  const take = (end: keyof TimeRange, { currentTarget }: SyntheticEvent<HTMLElement>): void => {
    const [date, time] = currentTarget.querySelectorAll("input");
    if (!date || !time) return;
    const bound = {
      date: date.value,
      time: time.value,
      isPartial: !date.validity.valid || !time.validity.valid,
    };
    const next = { ...draft, [end]: bound };
    setDraft(next);
    const { range, fault } = read(next);
    if (!fault && !isSame(range, given)) onChange?.(range);
  };
  // A half-typed value is the empty one, so it causes no change event.
  const fields = ends.map((end) => (
    <fieldset
      key={`${end} ${clearings}`}
      className="field moment"
      onChange={(event) => take(end, event)}
      onBlur={(event) => take(end, event)}
      onKeyUp={(event) => event.key === "Enter" && take(end, event)}
    >
      <legend>{labels[end]}</legend>
      <div>
        <input
          type="date"
          aria-label={`${labels[end]} date`}
          min="1970-01-01"
          max="9998-12-31"
          value={draft[end].date}
          onChange={handledAbove}
        />
        <input
          type="time"
          aria-label={`${labels[end]} time`}
          step={draft[end].time.length > 5 ? 1 : 60}
          value={draft[end].time}
          onChange={handledAbove}
        />
      </div>
    </fieldset>
  ));
  const clear = (): void => {
    setDraft(draftOf({}));
    setClearings(clearings + 1);
  };
  return { fields, clear, ...typed };
}

function isSame(a: TimeRange, b: TimeRange): boolean {
  return a.since === b.since && a.until === b.until;
}

function handledAbove(): void {}
