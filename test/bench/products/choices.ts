import { convoy } from "./contenders/convoy.ts";
import { outpost } from "./contenders/outpost.ts";
import { svix } from "./contenders/svix.ts";
import { weave } from "./contenders/weave.ts";
import { scenarios } from "./scenarios/index.ts";

const products = { weave, svix, outpost, convoy };

/** Every product in every set-up that it has. */
export const allContenders = Object.entries(products).flatMap(([productName, product]) =>
  Object.entries(product.setups).map(([setupName, setup]) => ({
    label: setupName === "default" ? product.name : `${product.name}, ${setupName}`,
    program: product.program ?? process.env[product.variable],
    productName,
    product,
    setupName,
    setup,
  })),
);

function chosenIn(variable, names) {
  const chosen = process.env[variable]?.split(",") ?? names;
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown === undefined) return names.filter((name) => chosen.includes(name));
  console.error(`${variable} has "${unknown}". Give some of these, with commas between: ${names.join(",")}`);
  process.exit(2);
}

export function chosenContenders() {
  const productNames = chosenIn("BENCH_PRODUCTS", Object.keys(products));
  const setupNames = chosenIn("BENCH_SETUPS", ["default", "durable"]);
  return allContenders.filter(({ label, program, product, productName, setupName }) => {
    // Weave's one set-up is both.
    if (!productNames.includes(productName) || !(product === weave || setupNames.includes(setupName)))
      return false;
    if (!program) console.log(`${label} is skipped: ${product.variable} does not name its program.`);
    return Boolean(program);
  });
}

export const chosenScenarios = () => chosenIn("BENCH_SCENARIOS", Object.keys(scenarios));
