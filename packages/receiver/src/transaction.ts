/** The parts of `pg` that the inbox uses, so that this package need not depend on it. */
export interface Queryable {
  query(
    text: string,
    values?: unknown[],
  ): Promise<{ command: string; rowCount: number | null; rows: Record<string, unknown>[] }>;
}

export interface Connection extends Queryable {
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

export interface Pool<Client extends Connection> {
  connect(): Promise<Client>;
  // Inference reads a function's last overload, and pg's last takes a callback.
  connect(callback: never): void;
}

// An acknowledged event is never sent again, so its commit must have reached the disk.
const beginDurably = `
  begin isolation level read committed;
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;

/** Resolves only if the work was committed. */
export async function inTransaction<Client extends Connection, Result>(
  pool: Pool<Client>,
  work: (tx: Client) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  let broken = false;
  // Without a listener, a connection lost between two queries would end the process.
  const markBroken = (): void => {
    broken = true;
  };
  client.on("error", markBroken);
  try {
    await client.query(beginDurably);
    const result = await work(client);
    // PostgreSQL answers the commit of a failed transaction with ROLLBACK, and no error.
    const { command } = await client.query("commit");
    if (command !== "COMMIT") {
      throw new Error("The transaction was rolled back: a query in it failed, and its error was swallowed.");
    }
    return result;
  } catch (error) {
    await client.query("rollback").catch(markBroken);
    throw error;
  } finally {
    client.off("error", markBroken);
    client.release(broken);
  }
}
