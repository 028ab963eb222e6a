import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { UsageError } from "../failure.ts";
import { readText } from "../remote/read-text.ts";

export async function ask(label: string, usual: string): Promise<string> {
  if (!process.stdin.isTTY) return usual;
  return (await prompt(`${label} [${usual}]: `, process.stderr)) || usual;
}

export async function askForToken(): Promise<string> {
  const token = process.stdin.isTTY
    ? await promptUnseen("Token (not shown): ")
    : (await readText("-")).trim();
  if (!token)
    throw new UsageError(
      'No token was given. Pass one on standard input; "weave bootstrap" issues the first.',
    );
  return token;
}

async function promptUnseen(question: string): Promise<string> {
  process.stderr.write(question);
  const answer = await prompt("", new Writable({ write: (_chunk, _encoding, done) => done() }));
  process.stderr.write("\n");
  return answer;
}

async function prompt(question: string, output: Writable): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  const abandoned = new Promise<never>((_, reject) => {
    terminal.once("close", () => reject(new UsageError("Setup was cancelled, and nothing was saved.")));
  });
  const answer = await Promise.race([terminal.question(question), abandoned]);
  terminal.close();
  return answer.trim();
}
