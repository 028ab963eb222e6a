import { rounded } from "../rig/figures.ts";
import { barChart, markdown } from "../rig/report.ts";
import { allContenders } from "./choices.ts";
import { scenarios } from "./scenarios/index.ts";

const [{ label: ours }] = allContenders;

function shown(figure, { unit }) {
  if (!figure) return "";
  if (figure.failure) return "failed";
  if (figure.outOf !== undefined) return `${figure.value} of ${figure.outOf}`;
  return `${figure.atLeast ? "over " : ""}${rounded(figure.value)}${unit}`;
}

export const summary = ({ rows }, { failure, figures }) =>
  failure ? `FAILED. ${failure}` : rows.map((row, n) => shown(figures[n], row) || "no such part").join("; ");

/** Each row that anyone has a result for, with the figures by label. */
function rowsOf(results) {
  return Object.entries(scenarios).flatMap(([name, { rows }]) =>
    rows.flatMap((row, n) => {
      const entries = allContenders
        .map(({ label }) => [label, results[label]?.[name]])
        .filter(([, result]) => result)
        .map(([label, { failure, figures }]) => [label, failure ? { failure } : figures[n]]);
      return entries.some(([, figure]) => figure)
        ? [{ ...row, name, figures: Object.fromEntries(entries) }]
        : [];
    }),
  );
}

/** How many times better Weave is than the best of these. Under 1 is a loss. */
function leadOver(contenders, { figures, better }) {
  const own = figures[ours];
  if (!better || own?.value === undefined) return undefined;
  return contenders
    .filter(({ label }) => label !== ours && figures[label]?.value !== undefined)
    .map(({ label }) => {
      const { value, atLeast } = figures[label];
      const times = better === "higher" ? own.value / value : value / own.value;
      return { label, times, bound: `${atLeast ? "over " : ""}${own.atLeast ? "under " : ""}` };
    })
    .sort((a, b) => a.times - b.times)[0];
}

function shownLead(lead) {
  if (!lead) return "";
  const text = `${lead.bound}${lead.times.toFixed(2)}`;
  return lead.times < 1 ? `**${text}, a loss**` : text;
}

function partsTable({ title, figures, unit }) {
  const measured = Object.entries(figures).filter(([, figure]) => figure?.byPart);
  if (measured.length === 0) return [];
  const names = [...new Set(measured.flatMap(([, { byPart }]) => Object.keys(byPart)))];
  const lines = measured.map(([label, { byPart }]) => [
    label,
    ...names.map((name) => (name in byPart ? rounded(byPart[name]) + unit : "")),
  ]);
  return [markdown([title, ...names], lines)];
}

export function tables(results) {
  const rows = rowsOf(results);
  const labels = allContenders.map(({ label }) => label).filter((label) => label in results);
  const durable = allContenders.filter(({ setupName }) => setupName === "durable");
  const main = markdown(
    ["Scenario", ...labels, "Times better than the best", "Than the best durable"],
    rows.map((row) => [
      row.title,
      ...labels.map((label) => shown(row.figures[label], row)),
      ...[allContenders, durable].map((others) => shownLead(leadOver(others, row))),
    ]),
  );
  const notes = rows.flatMap(({ name, title, figures }) =>
    Object.entries(figures)
      .filter(([, figure]) => figure?.failure ?? figure?.note)
      .map(
        ([label, { failure, note }]) =>
          `- ${failure ? name : title.replace(/, p\d+$/, "")}. ${label}: ${failure ?? note}`,
      ),
  );
  return `${[main, ...rows.flatMap(partsTable), [...new Set(notes)].join("\n")].join("\n\n")}\n`;
}

export function chart(results) {
  const leads = rowsOf(results)
    .map((row) => [row.title, leadOver(allContenders, row)?.times])
    .filter(([, times]) => times !== undefined);
  return barChart("Times better than the best of Svix, Outpost and Convoy", new Map(leads), 10);
}
