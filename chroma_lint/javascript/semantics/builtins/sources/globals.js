export function structuredClone(value) {
  if ($isUnknown(value) || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((element) => structuredClone(element));
  if (value instanceof Map) return new Map(structuredClone([...value]));
  if (value instanceof Set) return new Set(structuredClone([...value]));
  const copy = { ...value };
  for (const key of Object.keys(copy)) copy[key] = structuredClone(copy[key]);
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
