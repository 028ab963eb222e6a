// Controls move the cursor or start escape sequences, and the rest break or reorder a line.
const unsafe = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Text from elsewhere, made safe to show on one line. */
export function visibleText(text: string): string {
  return text.replace(unsafe, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The same, but it keeps its lines and tabs. */
export function visibleLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\t\n]+/g, visibleText);
}
