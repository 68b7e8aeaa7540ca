export function structuredClone(value) {
  if ($isUnknown(value) || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => structuredClone(element));
  if (value instanceof Map) return new Map(structuredClone([...value]));
  if (value instanceof Set) return new Set(structuredClone([...value]));
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = structuredClone(copy[key]);
  return copy;
}

// What is left of a value after JSON.stringify and JSON.parse.
export function $throughJson(given) {
  if ($isUnknown(given) || typeof given !== "object" || given === null) return given;
  const value = typeof given.toJSON === "function" ? given.toJSON() : given;
  if ($isUnknown(value) || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => $throughJson(element));
  const copy = { ...value };
  for (const key of Object.keys(copy)) {
    if ($isUnknown(copy[key])) continue;
    if (copy[key] === undefined || typeof copy[key] === "function") delete copy[key];
    else copy[key] = $throughJson(copy[key]);
  }
  return copy;
}

export class WeakRef {
  #target;
  constructor(target) {
    this.#target = target;
  }
  deref() {
    return this.#target;
  }
}
