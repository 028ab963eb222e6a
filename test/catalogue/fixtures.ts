export const types = [
  { name: "invoice.paid", description: "An invoice was paid.\nIn full.", example: { id: 1042 } },
  { name: "invoice.voided", deprecated: true },
  { name: "orders/create", schema: { type: "object", examples: [{ sku: "A1" }] } },
  { name: "Push Hook" },
];

/** A new tenant that has a catalogue. */
export async function catalogued(weave, event_types = types) {
  const tenant = await weave.newTenant();
  const C = `${tenant.T}/event-types`;
  const save = (event_types, more = {}) => tenant.ok("POST", C, { event_types, ...more });
  const names = async () => (await tenant.ok("GET", C)).items.map(({ name }) => name);
  await save(event_types);
  return { ...tenant, C, save, names };
}
