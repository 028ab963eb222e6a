/** Every row of every table, as one text to search for what must not be stored in clear. */
export async function storedText(db) {
  const texts = [];
  for (const { tablename } of await db.sql("select tablename from pg_tables where schemaname = 'weave'")) {
    texts.push(JSON.stringify(await db.sql(`select whole::text from weave.${tablename} whole`)));
  }
  return texts.join("\n");
}
