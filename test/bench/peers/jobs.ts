import { randomUUID } from "node:crypto";
import { sampleData } from "../rig/sample-data.ts";

export function makeJob(url, data, type = "order.paid") {
  return { id: randomUUID(), type, emittedAt: new Date().toISOString(), url, data };
}

/** Delivery `n` of a workload. */
export function jobOf({ urls, bytes }, n) {
  return makeJob(urls[n % urls.length], sampleData(n, bytes));
}
