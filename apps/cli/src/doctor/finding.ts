export interface Finding {
  check: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  /** What to do about it. */
  remedy?: string;
}

export const ok = (check: string, detail: string): Finding => ({ check, status: "ok", detail });

export const warn = (check: string, detail: string, remedy: string): Finding => ({
  check,
  status: "warn",
  detail,
  remedy,
});

export const fail = (check: string, detail: string, remedy: string): Finding => ({
  check,
  status: "fail",
  detail,
  remedy,
});

export const hasFailure = (findings: Finding[]): boolean => findings.some(({ status }) => status === "fail");

/** The faults, or else one line that says all is well. */
export function orOk(faults: (Finding | false)[], check: string, detail: string): Finding[] {
  const found = faults.filter((fault) => fault !== false);
  return found.length > 0 ? found : [ok(check, detail)];
}
