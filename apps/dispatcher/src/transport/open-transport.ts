import { AddressPolicy, type ServiceContext } from "@weave-outbox/runtime";
import { NameResolver } from "./name-resolver.ts";
import { socketBudget } from "./socket-budget.ts";
import { systemDial } from "./sockets.ts";
import { Transport } from "./transport.ts";

const idlePerSlot = 4;

/** The transport of a dispatcher, on the real network. */
export function openTransport({ settings, logger }: ServiceContext): Transport {
  const { maxConnections, spareSockets } = socketBudget();
  return new Transport({
    policies: {
      reviewed: new AddressPolicy(settings.httpPrivateNetworks),
      url: new AddressPolicy(settings.urlPrivateNetworks),
    },
    proxy: settings.egressProxy,
    resolver: new NameResolver(settings.dnsServers),
    dial: systemDial,
    maxConnections,
    maxIdle: Math.min(maxConnections, idlePerSlot * settings.dispatch.maxInFlight),
    spareSockets,
    logger,
  });
}

/** Every send needs a socket. With no more slots than sockets, the scheduler's shares of one hold for the other. */
export function withinOpenFiles(context: ServiceContext): ServiceContext {
  const { settings, logger } = context;
  const { openFiles, maxConnections } = socketBudget();
  if (settings.dispatch.maxInFlight <= maxConnections) return context;
  logger.warn(
    { open_files: openFiles, max_in_flight: maxConnections },
    "the limit on open files allows fewer sends than WEAVE_DISPATCH_MAX_IN_FLIGHT; raise it to use them all",
  );
  const dispatch = { ...settings.dispatch, maxInFlight: maxConnections };
  return { ...context, settings: { ...settings, dispatch } };
}
