const textOid = 25;

/**
 * A text[] in PostgreSQL's binary form, which is how pg sends a Buffer. pg's own array literal escapes
 * every quote, and on large JSON that takes many times the text's size from the heap.
 */
export function binaryTextArray(texts: string[]): Buffer {
  // Dimensions, whether there are nulls, the element type, the length and the first index.
  const header = [1, 0, textOid, texts.length, 1];
  const array = Buffer.allocUnsafe(
    texts.reduce((bytes, text) => bytes + 4 + Buffer.byteLength(text), 4 * header.length),
  );
  let offset = 0;
  for (const field of header) offset = array.writeInt32BE(field, offset);
  for (const text of texts) {
    const length = array.write(text, offset + 4);
    offset = array.writeInt32BE(length, offset) + length;
  }
  return array;
}
