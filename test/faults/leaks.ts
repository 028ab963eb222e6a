/** The names of the secrets that appear in a text, which comes in pieces: as they are, in hex or in base64. */
export async function findLeaks(secrets, pieces) {
  const needles = Object.entries(secrets).flatMap(([name, value]) => {
    const bare = value.replace(/^whsec_/, "");
    const forms = [bare, Buffer.from(value).toString("hex"), Buffer.from(value).toString("base64")];
    return forms.map((form) => ({ name, bytes: Buffer.from(form.replace(/=+$/, "")) }));
  });
  const overlap = Math.max(...needles.map(({ bytes }) => bytes.length));
  const found = new Set();
  let tail = Buffer.alloc(0);
  for await (const piece of pieces) {
    const text = Buffer.concat([tail, Buffer.from(piece)]);
    for (const { name, bytes } of needles) if (text.includes(bytes)) found.add(name);
    tail = text.subarray(-overlap);
  }
  return [...found];
}
