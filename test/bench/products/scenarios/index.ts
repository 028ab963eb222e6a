import { drain, realistic } from "./backlog.ts";
import { crash } from "./crash.ts";
import { everyday } from "./everyday.ts";
import { hanging, latency } from "./latency.ts";
import { fanOut, sustained } from "./sustained.ts";

/** In the order that they run. Each `measure` answers a figure for each of its `rows`. */
export const scenarios = {
  sustained,
  latency,
  drain,
  "fan-out": fanOut,
  realistic,
  everyday,
  hanging,
  crash,
};
