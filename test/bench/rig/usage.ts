// What processes have used, as Linux reports it.
import { readdirSync, readFileSync } from "node:fs";

const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const statusOf = (pid, field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(pid, "status"))[1]);

export const parentOf = (pid) => statusOf(pid, "PPid");
export const peakMB = (pid) => (statusOf(pid, "VmHWM") * 1024) / 1e6;

/** A process may end between the listing and the reading. */
function unlessEnded(measure, otherwise) {
  try {
    return measure();
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return otherwise;
    throw error;
  }
}

/** A process and all its living descendants. */
export function familyOf(pid) {
  const childrenOf = (thread) =>
    unlessEnded(() => read(pid, `task/${thread}/children`).match(/\d+/g) ?? [], []);
  const children = () => readdirSync(`/proc/${pid}/task`).flatMap(childrenOf).map(Number);
  return unlessEnded(() => [pid, ...children().flatMap(familyOf)], []);
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const overFamily = (pid, measure) =>
  sum(familyOf(pid).map((member) => unlessEnded(() => measure(member), 0)));

/** Microseconds of CPU that a process and its children, living or not, have used. */
export const cpuMicroseconds = (pid) =>
  10_000 *
  overFamily(pid, (member) => sum(read(member, "stat").split(") ")[1].split(" ").slice(11, 15).map(Number)));

/** The memory of a process and its children, with each shared page divided among those that use it. */
export const proportionalMB = (pid) =>
  (overFamily(pid, (member) => Number(/^Pss:\s*(\d+)/m.exec(read(member, "smaps_rollup"))?.[1] ?? 0)) *
    1024) /
  1e6;
