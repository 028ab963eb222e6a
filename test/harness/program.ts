import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a user's own server, until it prints "Listening on" and its address. */
export async function startProgram([command, ...args]: [string, ...string[]], env: object, cwd = root) {
  const child = spawn(command, args, { cwd, env: { ...process.env, PORT: "0", ...env } });
  const closed = once(child, "close");
  let output = "";
  const url = await new Promise<string>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
        const address = output.match(/Listening on (\S+)\s/)?.[1];
        if (address) resolve(address);
      });
    }
    closed.then(() => reject(new Error(`${command} ended before it listened:\n${output}`)), reject);
  });
  return {
    url,
    output: () => output,
    async kill(signal: NodeJS.Signals = "SIGKILL") {
      child.kill(signal);
      return (await closed)[0];
    },
  };
}
