// NestJS's modules and their providers. A token is looked for in its module, then in the nearest that has it.
import { ForwardReference, metadataOf } from "nest-metadata";
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, APP_PIPE, ModuleRef } from "@nestjs/core";

const isOwnClass = (value) => !$isUnknown(value) && typeof value === "function";
const isOwnObject = (value) => !$isUnknown(value) && typeof value === "object" && value !== null;
const unwrapped = (given) => (!$isUnknown(given) && given instanceof ForwardReference ? given.get() : given);
// Two names for one object of a library's are the same key.
const keyOf = (token) => $libraryName(token) ?? token;
const GLOBAL_KINDS = { [keyOf(APP_GUARD)]: "guards" };
for (const token of [APP_FILTER, APP_INTERCEPTOR, APP_PIPE]) GLOBAL_KINDS[keyOf(token)] = "helpers";

export class Injector {
  #modules = new Map();
  #anywhere = new Map();
  #providers = [];
  controllers = [];
  guards = [];
  helpers = [];

  constructor(overrides = new Map(), mocker = undefined) {
    this.overrides = overrides;
    this.mocker = mocker;
  }

  async build(root) {
    this.root = await this.#addModule(root);
    for (const provider of this.#providers) {
      const cls = provider.useClass;
      if (!(isOwnClass(cls) && metadataOf(cls).isLazy)) await this.#instanceOf(provider);
    }
    for (const controller of this.controllers) await this.#prepareHelpers(controller);
    return this;
  }

  async #addModule(given) {
    const entry = $isUnknown(given) ? given : await unwrapped(given);
    if ($isUnknown(entry) || !entry) return undefined;
    const replacement = this.overrides.get(entry)?.useModule;
    if (replacement) return this.#addModule(replacement);
    if (this.#modules.has(entry)) return this.#modules.get(entry);
    const module = { providers: new Map(), imports: [] };
    this.#modules.set(entry, module);
    const cls = isOwnClass(entry) ? entry : entry.module;
    for (const part of [isOwnClass(cls) ? metadataOf(cls).module : undefined, isOwnClass(entry) ? undefined : entry]) {
      for (const inner of part?.imports ?? []) module.imports.push(await this.#addModule(inner));
      for (const provider of part?.providers ?? []) this.#addProvider(module, provider);
      for (const controller of part?.controllers ?? []) this.controllers.push(this.#addProvider(module, controller));
    }
    if (isOwnClass(cls)) this.#addProvider(module, cls);
    return module;
  }

  #addProvider(module, given) {
    const written = isOwnObject(given) ? given : { provide: given, useClass: given };
    const key = keyOf(written.provide);
    const provider = { ...(this.overrides.get(key) ?? written), module, state: "new" };
    this.#providers.push(provider);
    if (typeof key === "string" && key in GLOBAL_KINDS) this[GLOBAL_KINDS[key]].push(provider);
    else if (!$isUnknown(key)) {
      module.providers.set(key, provider);
      if (!this.#anywhere.has(key)) this.#anywhere.set(key, provider);
    }
    return provider;
  }

  #find(module, token) {
    const key = keyOf(unwrapped(token));
    if ($isUnknown(key)) return undefined;
    const near = [module, ...module.imports].find((each) => each?.providers.has(key));
    return near ? near.providers.get(key) : this.#anywhere.get(key);
  }

  async #resolve(module, token, isOptional = false) {
    const provider = this.#find(module, token);
    if (provider) return { value: (await this.#instanceOf(provider)).instance };
    if (keyOf(token) === keyOf(ModuleRef)) return { value: this.reference() };
    if (isOptional && !$isUnknown(token)) return { value: undefined };
    if (this.mocker) return { value: this.mocker(token) };
    return { value: $library("a NestJS module from a package provides it") };
  }

  // The instance is left on the provider, since awaiting one that has a `then` would call that.
  async #instanceOf(provider) {
    if (provider.state === "building") provider.placeholder ??= provider.instance = this.#placeholder(provider);
    if (provider.state !== "new") return provider;
    provider.state = "building";
    const { module } = provider;
    if (provider.useFactory) {
      const given = [];
      for (const each of provider.inject ?? []) {
        const isDescribed = isOwnObject(each) && "token" in each;
        given.push((await this.#resolve(module, isDescribed ? each.token : each, isDescribed && each.optional)).value);
      }
      provider.instance = await provider.useFactory(...given);
    } else if (provider.useExisting) provider.instance = (await this.#resolve(module, provider.useExisting)).value;
    else if ("useValue" in provider) provider.instance = provider.useValue;
    else await this.#construct(provider);
    provider.state = "built";
    return provider;
  }

  // One of a circle of providers is handed out before it is built, and filled in afterwards.
  #placeholder({ useClass }) {
    return isOwnClass(useClass) ? Object.create(useClass.prototype) : $library("providers need each other");
  }

  async #construct(provider) {
    const { module, useClass: cls } = provider;
    if (!isOwnClass(cls)) return void (provider.instance = $library("a NestJS provider from a package makes it"));
    let declaring = cls;
    while (isOwnClass(declaring) && !$typesOf(declaring)?.parameters) declaring = Object.getPrototypeOf(declaring);
    const { tokens, optional } = metadataOf(isOwnClass(declaring) ? declaring : cls);
    const given = [];
    for (const [index, type] of (isOwnClass(declaring) ? $typesOf(declaring).parameters : []).entries()) {
      given.push((await this.#resolve(module, tokens[index] ?? type, optional[index])).value);
    }
    const made = new cls(...given);
    provider.instance = provider.placeholder ? Object.assign(provider.placeholder, made) : made;
    for (let owner = cls; isOwnClass(owner); owner = Object.getPrototypeOf(owner)) {
      for (const [name, token] of Object.entries(metadataOf(owner).properties)) {
        provider.instance[name] = (await this.#resolve(module, token ?? $typesOf(owner)?.fields[name])).value;
      }
    }
  }

  // Guards, interceptors, pipes and filters are built with their controller's module, unless they are objects.
  async #prepareHelpers(controller) {
    if (!isOwnClass(controller.useClass)) return;
    const metadata = metadataOf(controller.useClass);
    controller.helpers = new Map();
    for (const holder of [metadata, ...Object.values(metadata.methods)]) {
      for (const given of [...holder.guards, ...holder.helpers].filter((each) => !$isUnknown(each))) {
        controller.helpers.set(given, await this.instantiate(given, controller.module));
      }
    }
  }

  instantiate(given, module = this.root) {
    const written = isOwnClass(given) ? { useClass: given } : { useValue: given };
    return this.#instanceOf(module.providers.get(given) ?? { ...(this.overrides.get(given) ?? written), module, state: "new" });
  }

  get instances() {
    return this.#providers.map((provider) => provider.instance).filter(isOwnObject);
  }

  async announce(...hooks) {
    const instances = [...new Set(this.instances)];
    for (const hook of hooks) {
      for (const instance of instances) if ($hasOwnMethod(instance, hook)) await instance[hook]();
    }
  }

  reference() {
    const unknown = () => $library("it is one of the providers", this.instances);
    const reference = {
      get: (token) => ($isUnknown(keyOf(token)) ? unknown() : (this.#find(this.root, token)?.instance ?? this.#other(token))),
      resolve: async (token) => (await this.#resolve(this.root, token)).value,
      create: async (cls) => (await this.instantiate(cls)).instance,
      select: () => reference,
    };
    return reference;
  }

  #other(token) {
    return this.mocker ? this.mocker(token) : $library("a NestJS module from a package provides it");
  }
}
