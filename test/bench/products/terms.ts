// What is the same for every product.
export const eventType = "order.paid";
export const retryDelaysSeconds = Array(10).fill(3);
/** Convoy's free edition allows no other. */
export const timeoutSeconds = 10;

export const signingKey = Buffer.from("one key signs for every product.");
export const secret = `whsec_${signingKey.toString("base64")}`;

export const scale = Number(process.env.BENCH_SCALE ?? 1);
export const scaled = (count) => Math.ceil(count * scale);
export const measuredSeconds = Number(process.env.BENCH_SECONDS ?? 10) * scale;
