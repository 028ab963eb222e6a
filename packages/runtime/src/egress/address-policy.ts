import ipaddr from "ipaddr.js";

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Network = [Address, number];

const neverAllowed = new Set(["unspecified", "broadcast", "multicast", "linkLocal"]);
// Cloud metadata services outside the link-local ranges: Alibaba, Oracle, Azure, AWS and Google.
const metadata = [
  "100.100.100.200/32",
  "192.0.0.192/32",
  "168.63.129.16/32",
  "fd00:ec2::/32",
  "fd20:ce::254/128",
].map((cidr) => ipaddr.parseCIDR(cidr));
const globalUnicast = ipaddr.parseCIDR("2000::/3");
const nat64 = ipaddr.parseCIDR("64:ff9b::/96");

/** Which addresses a send may reach. */
export class AddressPolicy {
  readonly #allowed: Network[];

  constructor(privateNetworks: string[]) {
    this.#allowed = privateNetworks.map((cidr) => ipaddr.parseCIDR(cidr));
  }

  /** Public addresses need TLS. Listed networks may go without. */
  permits(text: string, tls: boolean): boolean {
    if (!ipaddr.isValid(text)) return false;
    const address = unwrap(ipaddr.parse(text));
    const range = address.range();
    if (neverAllowed.has(range) || within(address, metadata)) return false;
    if (within(address, this.#allowed)) return true;
    return tls && range === "unicast" && (address.kind() === "ipv4" || within(address, [globalUnicast]));
  }
}

/** An IPv4 address carried inside an IPv6 one is judged as itself. */
function unwrap(address: Address): Address {
  const bytes = address.toByteArray();
  if (address.range() === "ipv4Mapped" || within(address, [nat64]))
    return ipaddr.fromByteArray(bytes.slice(12));
  if (address.range() === "6to4") return ipaddr.fromByteArray(bytes.slice(2, 6));
  return address;
}

function within(address: Address, networks: Network[]): boolean {
  return networks.some((network) => network[0].kind() === address.kind() && address.match(network));
}
