// Fastify: plugins with their encapsulation, decorators, hooks and routes. Express's model matches the requests.
import { Router } from "express";
import client from "supertest";

const METHODS = ["get", "post", "put", "patch", "delete", "head", "options"];
const BEFORE_HANDLER = ["onRequest", "preParsing", "preValidation", "preHandler"];
const AFTER_HANDLER = ["preSerialization", "onSend", "onResponse"];
const SHARED = Symbol.for("skip-override");
const CONTEXT = Symbol("context");

const ignore = () => {};
const joined = (prefix, path) => (path === "/" && prefix ? prefix : prefix.replace(/\/$/, "") + path);

class Application {
  routes = [];
  lifecycle = [];
  server = Router();
  isReady = false;

  async start(root) {
    await loadPlugins(root);
    if (this.isReady) return;
    this.isReady = true;
    // A fixed path beats one with parameters, whichever came first.
    const isFixed = (route) => $isUnknown(route.url) || !/[:*]/.test(route.url);
    for (const route of [...this.routes.filter(isFixed), ...this.routes.filter((route) => !isFixed(route))]) {
      for (const method of [].concat(route.method)) this.server[method.toLowerCase()](route.url, serve.bind(route));
    }
    await this.announce("onReady");
  }

  async announce(event) {
    for (const { name, hook, instance } of this.lifecycle) {
      if (name === event) await hook.call(instance, event === "onClose" ? instance : ignore, ignore);
    }
  }
}

function hooksOf(instance, name) {
  const { parent, hooks } = instance[CONTEXT];
  return [...(parent ? hooksOf(parent, name) : []), ...(hooks[name] ?? [])];
}

function isRefused(schema, body) {
  const required = schema?.body?.required;
  return !$isUnknown(required) && !$isUnknown(body) && (required ?? []).some((name) => body?.[name] === undefined);
}

// Validation fills in defaults, and converts what arrives as text.
function validated(schema, data, isText) {
  if (!schema || $isUnknown(data) || typeof data !== "object" || data === null) return data;
  if ($isUnknown(schema)) return isText ? $library("it is part of a request") : Object.assign(Object.create($library("it is a schema's default")), data);
  const result = { ...data };
  for (const [name, rule] of Object.entries(schema.properties ?? {})) {
    if ($isUnknown(rule) || $isUnknown(result[name])) continue;
    if (result[name] === undefined) {
      if (rule.default !== undefined) result[name] = rule.default;
    } else if (rule.type === "integer" || rule.type === "number") result[name] = Number(result[name]);
    else if (rule.type === "boolean") result[name] = String(result[name]) === "true";
    else if (rule.type === "array") result[name] = [].concat(result[name]);
    else result[name] = validated(rule, result[name], isText);
  }
  return result;
}

function validate(schema, request) {
  request.body = validated(schema.body, request.body, false);
  request.query = validated(schema.querystring ?? schema.query, request.query, true);
  request.params = validated(schema.params, request.params, true);
}

async function serve(request) {
  const { instance, handler, schema } = this;
  const { requestMembers, replyMembers } = instance[CONTEXT];
  let isSent = false;
  const reply = Object.assign(Object.create($library("it is part of a reply")), replyMembers, { request });
  for (const name of ["code", "status", "header", "headers", "type"]) reply[name] = () => reply;
  reply.send = reply.redirect = () => void (isSent = true);
  reply.then = undefined;
  for (const [name, member] of Object.entries(requestMembers)) {
    if (typeof member === "function") request[name] = member;
    else $mayCall("it is a getter of each request", () => (request[name] = member.getter.call(request)));
  }
  request.server = instance;
  const run = async (name) => {
    for (const hook of [...hooksOf(instance, name), ...[].concat(this[name] ?? [])]) {
      if (!isSent) await hook.call(instance, request, reply, ignore, ignore);
    }
  };
  $mayCall("Fastify may call it for a request that fails", hooksOf(instance, "onError"), this.onError, this.errorHandler);
  for (const name of BEFORE_HANDLER) {
    if (name === "preHandler" && schema) validate(schema, request);
    if (name === "preHandler" && !this.attachValidation && isRefused(schema, request.body)) return;
    await run(name);
  }
  if (!isSent) await handler.call(instance, request, reply);
  isSent = false;
  for (const name of AFTER_HANDLER) await run(name);
}

async function loadPlugins(instance) {
  const context = instance[CONTEXT];
  const waiting = context.waiting;
  if (waiting.length === 0) return;
  context.waiting = [];
  for (const step of waiting) await step();
}

async function loadPlugin(instance, given, givenOptions) {
  let plugin = $isUnknown(given) ? given : await given;
  plugin = $isUnknown(plugin) || typeof plugin === "function" ? plugin : plugin.default;
  const options = (typeof givenOptions === "function" ? givenOptions(instance) : givenOptions) ?? {};
  if ($isUnknown(plugin)) return void plugin(options);
  const own = plugin[SHARED] ? instance : childOf(instance, options.prefix ?? "");
  const result = plugin.call(own, own, options, ignore);
  if (result !== own) await result;
  await loadPlugins(own);
}

function childOf(parent, prefix) {
  const child = Object.create(parent);
  const { application, requestMembers, replyMembers } = parent[CONTEXT];
  const members = { requestMembers: { ...requestMembers }, replyMembers: { ...replyMembers } };
  child[CONTEXT] = { application, parent, hooks: {}, waiting: [], ...members };
  child.prefix = prefix ? joined(parent.prefix, prefix.startsWith("/") ? prefix : `/${prefix}`) : parent.prefix;
  return child;
}

const methods = {
  register(plugin, options) {
    this[CONTEXT].waiting.push(() => loadPlugin(this, plugin, options));
    return this;
  },
  after(callback) {
    this[CONTEXT].waiting.push(() => callback?.(null, ignore));
    return this;
  },
  decorate(name, value) {
    if (!$isUnknown(value) && typeof value?.getter === "function") Object.defineProperty(this, name, { get: value.getter });
    else this[name] = value;
    return this;
  },
  decorateRequest(name, value) {
    if (typeof value === "function" || (!$isUnknown(value) && value?.getter)) this[CONTEXT].requestMembers[name] = value;
    return this;
  },
  decorateReply(name, value) {
    this[CONTEXT].replyMembers[name] = value;
    return this;
  },
  addHook(name, hook) {
    const { application, hooks } = this[CONTEXT];
    if (["onReady", "onListen", "preClose", "onClose"].includes(name)) application.lifecycle.push({ name, hook, instance: this });
    else if ([...BEFORE_HANDLER, ...AFTER_HANDLER, "onError"].includes(name)) (hooks[name] ??= []).push(hook);
    else $mayCall(`Fastify may call it as an ${name} hook`, hook);
    return this;
  },
  setErrorHandler(...given) {
    return this.addHook("onError", given.at(-1));
  },
  setNotFoundHandler(...given) {
    return this.addHook("onError", given.at(-1));
  },
  withTypeProvider() {
    return this;
  },
  route(options) {
    const url = joined(this.prefix, options.url ?? options.path);
    this[CONTEXT].application.routes.push({ ...options, url, instance: this });
    return this;
  },
  async ready(callback) {
    await this[CONTEXT].application.start(this);
    callback?.(null);
    return this;
  },
  async listen(...given) {
    await this.ready();
    this.server.listen();
    await this[CONTEXT].application.announce("onListen");
    const address = $library("it is a server's address");
    given.find((each) => typeof each === "function")?.(null, address);
    return address;
  },
  inject(given, callback) {
    const options = typeof given === "string" ? { url: given } : given;
    if (options === undefined || $isUnknown(options)) {
      this.ready().then(() => this.server.listen());
      return $library("it is a response");
    }
    return this.ready().then(async () => {
      let request = client(this.server)[(options.method ?? "get").toLowerCase()](options.url ?? options.path);
      request = request.type("text").set(options.headers ?? {}).send(options.payload ?? options.body);
      const response = await (options.query ? request.query(options.query) : request);
      callback?.(null, response);
      return response;
    });
  },
  async close(callback) {
    await loadPlugins(this);
    await this[CONTEXT].application.announce("preClose");
    await this[CONTEXT].application.announce("onClose");
    callback?.();
  },
};

for (const method of [...METHODS, "all"]) {
  methods[method] = function (url, first, second) {
    const options = typeof first === "function" ? { handler: first } : { handler: second, ...first };
    return this.route({ ...options, method, url });
  };
}

function fastify(options) {
  const application = new Application();
  // What isn't listed here belongs to Fastify, or to a plugin from a package.
  const instance = Object.assign(Object.create($library("it belongs to Fastify", options)), methods);
  instance[CONTEXT] = { application, parent: null, hooks: {}, waiting: [], requestMembers: {}, replyMembers: {} };
  instance.server = application.server;
  instance.prefix = "";
  // Awaiting an instance loads the plugins that wait.
  Object.defineProperty(instance, "then", {
    get() {
      if (this[CONTEXT].waiting.length) return (resolve, reject) => loadPlugins(this).then(() => resolve(this), reject);
    },
  });
  return instance;
}

fastify.fastify = fastify;
module.exports = fastify;
