import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** Throws unless a resource fits the Kubernetes schema of its kind and has no field that the schema lacks. */
export function validateResource(resource) {
  const Model = require(`kubernetes-models/${resource.apiVersion}/${resource.kind}`)[resource.kind];
  // The validators let unknown fields pass, but read every field that they know.
  const unread = new Set();
  const watched = (value, path) => {
    if (typeof value !== "object" || value === null) return value;
    const copy = Array.isArray(value) ? [] : {};
    for (const [key, field] of Object.entries(value)) {
      const inner = watched(field, `${path}.${key}`);
      unread.add(`${path}.${key}`);
      Object.defineProperty(copy, key, {
        enumerable: true,
        get() {
          unread.delete(`${path}.${key}`);
          return inner;
        },
      });
    }
    return copy;
  };
  Model.prototype.validate.call(watched(resource, resource.kind));
  if (unread.size > 0) throw new Error(`Unknown fields: ${[...unread].join(", ")}`);
}
