// A running NestJS application: its life cycle, and its routes on Express's model.
import { Router } from "express";
import client from "supertest";
import { metadataOf } from "nest-metadata";

const urlOf = (...parts) => "/" + parts.flatMap((part) => part.split("/")).filter(Boolean).join("/");

// A pipe may fill in what is missing, and convert what looks like a number or a boolean.
function piped(value) {
  if ($isUnknown(value)) return value;
  const made = $library("it comes from a pipe");
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return Object.assign(Object.create(made), value);
  return value === undefined || (typeof value === "string" && /^(true|false|[\d.-]+)$/.test(value)) ? made : value;
}

export class Context {
  isStarted = false;

  constructor(injector) {
    this.injector = injector;
    Object.assign(this, injector.reference());
  }

  async init() {
    if (this.isStarted) return this;
    this.isStarted = true;
    await this.injector.announce("onModuleInit", "onApplicationBootstrap");
    for (const instance of this.injector.instances) {
      // Such as `@Cron`, `@OnEvent` and `@Processor`. Those of a route only describe it.
      const { methods, paths } = metadataOf(instance);
      for (const name of $decoratedByLibraries(instance.constructor)) {
        const isDescribed = name === null ? paths : methods[name]?.verb;
        const used = name === null ? instance : $hasOwnMethod(instance, name) && instance[name].bind(instance);
        if (!isDescribed) $mayCall("a library's decorator marks it, so that library may call it", used);
      }
    }
    return this;
  }

  async close() {
    await this.injector.announce("onModuleDestroy", "beforeApplicationShutdown", "onApplicationShutdown");
  }

  useLogger() {}
  flushLogs() {}
  enableShutdownHooks() {}
}

export class Application extends Context {
  #server = Router();
  #prefix = "";
  #hasExactPaths = true;
  #hasPipes = false;
  #guards = [];
  #helpers = [];

  async init() {
    if (this.isStarted) return this;
    await this.#addMiddleware();
    for (const controller of this.injector.controllers.filter((each) => each.helpers)) {
      for (let cls = controller.useClass; typeof cls === "function" && !$isUnknown(cls); cls = Object.getPrototypeOf(cls)) {
        for (const [name, method] of Object.entries(metadataOf(cls).methods)) this.#addRoute(controller, name, method);
      }
    }
    return super.init();
  }

  async #addMiddleware() {
    const applied = [];
    const consumer = { apply: (...given) => (applied.push(...given), consumer) };
    consumer.exclude = consumer.forRoutes = () => consumer;
    for (const instance of this.injector.instances) {
      if (metadataOf(instance).module && $hasOwnMethod(instance, "configure")) instance.configure(consumer);
    }
    for (const each of applied.filter((each) => !$isUnknown(each))) {
      this.#helpers.push($hasOwnMethod(each.prototype, "use") ? (await this.injector.instantiate(each)).instance : each);
    }
  }

  #addRoute(controller, name, method) {
    const whole = metadataOf(controller.useClass);
    const built = (given) => given.filter((each) => !$isUnknown(each)).map((each) => controller.helpers.get(each)?.instance);
    const handle = async (request) => {
      const helpers = [...this.injector.helpers.map((each) => each.instance), ...built([...whole.helpers, ...method.helpers])];
      $mayCall("NestJS may call it for a request", this.#helpers, helpers);
      const context = $library("it is a request's context");
      context.switchToHttp = () => ({ getRequest: () => request, getResponse: () => $library("it is a response") });
      const guards = [...this.injector.guards.map((each) => each.instance), ...this.#guards];
      for (const guard of [...guards, ...built([...whole.guards, ...method.guards])]) {
        if ($hasOwnMethod(guard, "canActivate") && !(await guard.canActivate(context))) return;
      }
      const given = Array.from({ length: controller.instance[name].length }, () => request.other);
      for (const { index, source, key, hasPipes } of method.parameters) {
        const part = source ? request[source] : request;
        given[index] = key === undefined ? part : part[key];
        if (source && (hasPipes || this.#hasPipes)) given[index] = piped(given[index]);
      }
      await controller.instance[name](...given);
    };
    // Bound, so that a listening server is known to lead to the controller.
    const handler = handle.bind(controller.instance);
    for (const outer of method.verb ? (whole.paths ?? [""]) : []) {
      for (const inner of method.paths) {
        const url = this.#hasExactPaths ? urlOf(this.#prefix, outer, inner) : $library("it is a route's path");
        this.#server[method.verb](url, handler);
      }
    }
  }

  setGlobalPrefix(prefix, options) {
    this.#prefix = prefix;
    this.#hasExactPaths &&= !options?.exclude;
    return this;
  }
  enableVersioning() {
    this.#hasExactPaths = false;
    return this;
  }
  use(...given) {
    this.#server.use(...given);
    return this;
  }
  useGlobalGuards(...guards) {
    this.#guards.push(...guards);
    return this;
  }
  useGlobalPipes(...helpers) {
    this.#hasPipes = true;
    return this.useGlobalFilters(...helpers);
  }
  useGlobalFilters(...helpers) {
    this.#helpers.push(...helpers);
    return this;
  }
  useGlobalInterceptors(...helpers) {
    return this.useGlobalFilters(...helpers);
  }
  enableCors() {}
  getHttpServer() {
    return this.#server;
  }
  getHttpAdapter() {
    const adapter = $library("it is NestJS's HTTP adapter");
    adapter.getInstance = () => Object.assign(this.#server, { ready: async () => {} });
    return adapter;
  }
  async inject({ method = "get", url, payload, headers = {}, query = {} }) {
    await this.init();
    return client(this.#server)[method.toLowerCase()](url).set(headers).query(query).send(payload);
  }
  async listen() {
    await this.init();
    return this.#server.listen();
  }
  async getUrl() {
    return $library("it is a server's address");
  }
}
