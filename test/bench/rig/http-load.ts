import { Client } from "undici";
import { sampleData } from "./sample-data.ts";

export const clients = 64;

/** Answers the status, and reads nothing else. */
export function post(client, request) {
  return new Promise((resolve, reject) => {
    let status;
    client.dispatch(request, {
      onRequestStart() {},
      onResponseStart(_controller, code) {
        status = code;
      },
      onResponseEnd: () => resolve(status),
      onResponseError: (_controller, error) => reject(error),
    });
  });
}

/** 64 clients, each posting one event a request until `proceed`, given the count so far, answers false. */
export async function emitOverHttp({ url, path, token }, proceed) {
  const headers = ["content-type", "application/json", "authorization", `Bearer ${token}`];
  let sent = 0;
  async function runClient() {
    const client = new Client(url);
    while (await proceed(sent)) {
      const body = `{"type":"order.paid","data":${sampleData(sent++)}}`;
      const status = await post(client, { method: "POST", path, headers, body });
      if (status !== 202) throw new Error(`An emit was answered ${status}.`);
    }
    await client.close();
  }
  await Promise.all(Array.from({ length: clients }, runClient));
  return sent;
}
