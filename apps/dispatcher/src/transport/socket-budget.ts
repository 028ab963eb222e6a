/** How the process's open files are shared out. */
export interface SocketBudget {
  openFiles: number;
  maxConnections: number;
  spareSockets: number;
}

// The rest is for the database, logs, secret files, DNS, and the API's clients under `weave serve`.
const connectionShare = 3 / 4;
const leastReserve = 64;
const leastConnections = 4;

let openFiles: number | undefined;

export function socketBudget(): SocketBudget {
  openFiles ??= openFileLimit();
  const maxConnections = Math.floor(Math.min(openFiles * connectionShare, openFiles - leastReserve));
  return {
    openFiles,
    maxConnections: Math.max(leastConnections, maxConnections),
    spareSockets: Math.floor(openFiles / 16),
  };
}

/** Node raises its soft limit to the hard one as it starts. */
function openFileLimit(): number {
  // Otherwise the report looks up the name of every socket's peer.
  const { excludeNetwork = false } = process.report as { excludeNetwork?: boolean };
  Object.assign(process.report, { excludeNetwork: true });
  const report = process.report.getReport() as { userLimits?: { open_files?: { soft: number | string } } };
  Object.assign(process.report, { excludeNetwork });
  return Number(report.userLimits?.open_files?.soft) || Infinity;
}
