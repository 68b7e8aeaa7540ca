// What NestJS's decorators note about a class, for its injector to read.
const METADATA = Symbol("metadata");

export function metadataOf(target) {
  const cls = typeof target === "function" ? target : target.constructor;
  if (!Object.hasOwn(cls, METADATA)) {
    cls[METADATA] = { tokens: {}, properties: {}, methods: {}, guards: [], helpers: [], optional: {} };
  }
  return cls[METADATA];
}

export function methodOf(target, name) {
  return (metadataOf(target).methods[name] ??= { parameters: [], guards: [], helpers: [] });
}

export class ForwardReference {
  constructor(get) {
    this.get = get;
  }
}
