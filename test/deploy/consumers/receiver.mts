import { verify } from "@weave-outbox/receiver";

const [secret = "", headers = "", body = ""] = process.argv.slice(2);
const event = verify<{ total: number }>({ headers: JSON.parse(headers), body }, { secret });

// @ts-expect-error The total is a number. This would compile if the types were lost.
export const wrong: string = event.data.total;

console.log(event.data.total);
