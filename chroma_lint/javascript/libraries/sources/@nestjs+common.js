import { ForwardReference, metadataOf, methodOf } from "nest-metadata";

const noting = (facts) => (cls) => void Object.assign(metadataOf(cls), facts);
const pathsIn = (given) => [].concat((typeof given === "object" && !Array.isArray(given) ? given.path : given) ?? "");

export const Module = (module) => noting({ module });
export const Global = () => noting({});
export const Injectable = (options) => noting({ isLazy: options?.scope === Scope.REQUEST });
export const Controller = (given) => noting({ paths: pathsIn(given) });
export const Scope = { DEFAULT: 0, TRANSIENT: 1, REQUEST: 2 };
export const forwardRef = (get) => new ForwardReference(get);

export const Inject = (token) => (target, name, index) => {
  if (typeof index === "number") metadataOf(target).tokens[index] = token;
  else metadataOf(target).properties[name] = token;
};
export const Optional = () => (target, name, index) => void (metadataOf(target).optional[index] = true);

const route = (verb) => (path) => (target, name) => void Object.assign(methodOf(target, name), { verb, paths: pathsIn(path) });
export const Get = route("get");
export const Sse = route("get");
export const Post = route("post");
export const Put = route("put");
export const Patch = route("patch");
export const Delete = route("delete");
export const Head = route("head");
export const Options = route("options");
export const All = route("all");

const part = (source) => (...given) => (target, name, index) => {
  const key = typeof given[0] === "string" ? given[0] : undefined;
  const method = methodOf(target, name);
  method.parameters.push({ index, source, key, hasPipes: given.some((each) => typeof each !== "string") });
  method.helpers.push(...given.filter((each) => typeof each !== "string"));
};
export const Body = part("body");
export const Query = part("query");
export const Param = part("params");
export const Req = part();
export const Request = part();

const using = (kind) => (...given) => (target, name) => {
  (name === undefined ? metadataOf(target) : methodOf(target, name))[kind].push(...given);
};
export const UseGuards = using("guards");
export const UseInterceptors = using("helpers");
export const UsePipes = using("helpers");
export const UseFilters = using("helpers");

export const applyDecorators = (...decorators) => (...given) => {
  for (const decorator of decorators) if (!$isUnknown(decorator)) decorator(...given);
};
