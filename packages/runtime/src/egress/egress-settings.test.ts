import { expect, test } from "vitest";
import { loadSettings } from "../settings.ts";

const load = (env) => loadSettings({ WEAVE_DATABASE_URL: "postgres://db/weave", ...env });

test.each([
  ["http://proxy:3128", { protocol: "http", host: "proxy", port: 3128 }],
  ["HTTP://Proxy:80/", { protocol: "http", host: "proxy", port: 80 }],
  ["socks5://[fd00::1]", { protocol: "socks5", host: "fd00::1", port: 1080 }],
  [
    "socks5://we%40ve:a%2Fb:100%@10.0.0.1:9",
    {
      protocol: "socks5",
      host: "10.0.0.1",
      port: 9,
      credentials: { username: "we@ve", password: "a/b:100%" },
    },
  ],
])("the proxy %s is read", (WEAVE_EGRESS_PROXY, expected) => {
  expect(load({ WEAVE_EGRESS_PROXY }).egressProxy).toEqual(expected);
});

test.each([
  ["weave:hunter2@proxy:3128", "such as http://"],
  ["https://weave:hunter2@proxy", "such as http://"],
  ["http://weave:1/hunter2@proxy", "percent-encoded"],
  ["http://weave:1#hunter2@proxy", "percent-encoded"],
  ["socks5h://weave:hunter2@proxy", "must start with socks5://"],
  [`socks5://weave:${"hunter2".repeat(40)}@proxy`, "at most 255 bytes"],
])("a bad proxy is refused without its password: %#", (WEAVE_EGRESS_PROXY, message) => {
  expect(() => load({ WEAVE_EGRESS_PROXY })).toThrow(message);
  expect(() => load({ WEAVE_EGRESS_PROXY })).not.toThrow("hunter2");
});

test("DNS servers are addresses, with or without a port", () => {
  const servers = ["10.0.0.2", "10.0.0.2:5353", "fd00::2", "[fd00::2]:5353"];
  expect(load({ WEAVE_DNS_SERVERS: JSON.stringify(servers) }).dnsServers).toEqual(servers);
  for (const bad of ["dns.test", "dns.test:53", "10.0.0.2:0", "10.0.0.2:65536", "[10.0.0.2]:53"]) {
    expect(() => load({ WEAVE_DNS_SERVERS: `["${bad}"]` })).toThrow("must be an IP address");
  }
});
