import { rounded } from "./figures.ts";

const rows = [];

const meets = (value, comparison, target) => (comparison === ">=" ? value >= target : value <= target);

export function judge(what, value, comparison, target) {
  const verdict = meets(value, comparison, target) ? "met   " : "MISSED";
  console.log(`${verdict}  ${what}: ${value.toFixed(2)} (target ${comparison} ${target})`);
}

/** Adds a row to the table: our figure against another of the same run. */
export function compare(scenario, ours, unit, [against, theirs]) {
  const ratio = ours / theirs;
  console.log(`${scenario}, against ${against}: ${ratio.toFixed(2)}`);
  rows.push({ scenario, ours, unit, against, theirs, ratio });
}

export function markdownTable() {
  if (rows.length === 0) return "";
  const lines = rows.map(({ scenario, ours, unit, against, theirs, ratio }, index) => [
    ...(rows[index - 1]?.scenario === scenario ? ["", ""] : [scenario, rounded(ours) + unit]),
    against,
    rounded(theirs) + unit,
    ratio.toFixed(2),
  ]);
  return markdown(["Scenario", "Weave", "Against", "Its figure", "Ratio"], lines);
}

export function markdown(head, lines) {
  return [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

/** A bar for each scenario's lead. It stops growing at `mostTimes`. */
export function barChart(title, leads, mostTimes) {
  const [left, perTime, pitch] = [330, 400 / mostTimes, 22];
  const height = 64 + pitch * leads.size;
  const bars = [...leads].map(([scenario, lead], index) => {
    const [y, width] = [52 + pitch * index, Math.round(perTime * Math.min(lead, mostTimes))];
    return `<text x="${left - 8}" y="${y + 12}" text-anchor="end">${scenario}</text>
<rect x="${left}" y="${y}" width="${width}" height="16" fill="${lead >= 1 ? "#2563eb" : "#9ca3af"}"/>
<text x="${left + Math.max(width, perTime) + 6}" y="${y + 12}">${lead.toFixed(2)}×</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 790 ${height}" font-family="sans-serif" font-size="12">
<title>${title}</title>
<rect width="790" height="${height}" fill="#fff"/>
<text x="${left}" y="20" font-weight="bold">${title}</text>
${bars.join("\n")}
<text x="${left + perTime}" y="42" text-anchor="middle">level</text>
<path d="M${left + perTime} 46V${height - 12}" stroke="#111" stroke-dasharray="2 3"/>
</svg>
`;
}
