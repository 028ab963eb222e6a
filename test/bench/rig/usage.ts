// What processes have used, as Linux reports it.
import { readFileSync } from "node:fs";

const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const statusOf = (pid, field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(pid, "status"))[1]);

export const parentOf = (pid) => statusOf(pid, "PPid");
export const peakMB = (pid) => (statusOf(pid, "VmHWM") * 1024) / 1e6;

/** Microseconds of CPU that a process and its children, living or not, have used. */
export function cpuMicroseconds(pid) {
  try {
    const ticks = read(pid, "stat").split(") ")[1].split(" ").slice(11, 15);
    const children = read(pid, `task/${pid}/children`).split(" ").filter(Boolean);
    return [...ticks.map((count) => count * 10_000), ...children.map(cpuMicroseconds)].reduce(
      (a, b) => a + b,
    );
  } catch (error) {
    // A child may end between the listing and the reading.
    if (error.code === "ENOENT" || error.code === "ESRCH") return 0;
    throw error;
  }
}
