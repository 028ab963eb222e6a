import { expect, test } from "vitest";
import { AddressPolicy } from "./address-policy.ts";

const byDefault = new AddressPolicy([]);
const everything = new AddressPolicy(["0.0.0.0/0", "::/0"]);
const list = (text) => text.trim().split(/\s+/);

test.each(
  list(`
    9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 169.253.255.255 169.255.0.0
    172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 198.17.255.255 198.20.0.0 223.255.255.255
    2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808`),
)("%s is public: allowed over TLS only", (address) => {
  expect([byDefault.permits(address, true), byDefault.permits(address, false)]).toEqual([true, false]);
});

test.each(
  list(`
    10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.0 127.255.255.255 172.16.0.0 172.31.255.255
    192.0.0.1 192.0.2.1 192.88.99.1 192.168.0.0 192.168.255.255 198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1
    240.0.0.0 ::1 fc00:: fdff:ffff:: fec0::1 100::1 2001::1 2001:db8::1 3fff::1 64:ff9b:1::1 ::a00:1
    ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::1`),
)("%s is private or special: allowed only when listed", (address) => {
  expect([byDefault.permits(address, true), everything.permits(address, false)]).toEqual([false, true]);
});

test.each(
  list(`
    0.0.0.0 0.255.255.255 169.254.0.0 169.254.169.254 169.254.255.255 224.0.0.0 239.255.255.255 255.255.255.255
    100.100.100.200 168.63.129.16 :: fe80::1 febf:: ff02::1 fd00:ec2::254
    ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::1 junk`),
)("%s is never allowed", (address) => {
  expect(everything.permits(address, true)).toBe(false);
});
