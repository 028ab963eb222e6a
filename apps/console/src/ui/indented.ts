import { format } from "jsonc-parser";

/** Changes only the white space between tokens. Parsing would round integers and reorder keys. */
export function indented(text: string): string {
  let result = "";
  let copied = 0;
  for (const { offset, length, content } of format(text, undefined, { insertSpaces: true, tabSize: 2 })) {
    result += text.slice(copied, offset) + content;
    copied = offset + length;
  }
  return result + text.slice(copied);
}
