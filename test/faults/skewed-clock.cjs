// Preloaded into the processes under test. Each SIGUSR2 moves the wall clock to its next error.
const errorsMs = [0, 3_600_000, -3_600_000, 40 * 86_400_000, -45_000];
let steps = 0;

const TrueDate = Date;
const now = () => TrueDate.now() + errorsMs[steps % errorsMs.length];
globalThis.Date = new Proxy(TrueDate, {
  construct: (_date, parts, kind) => Reflect.construct(TrueDate, parts.length > 0 ? parts : [now()], kind),
  get: (_date, name) => (name === "now" ? now : TrueDate[name]),
});
process.on("SIGUSR2", () => steps++);
