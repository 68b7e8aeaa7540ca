import { config } from "dotenv";
import { metadataOf } from "nest-metadata";

const at = (holder, path) => path.split(".").reduce((inner, name) => inner?.[name], holder);

export class ConfigService {
  #own;
  #validated;

  constructor(own = {}, validated = {}) {
    this.#own = own;
    this.#validated = validated;
  }

  get(path, fallback) {
    const found = at(this.#own, path) ?? at(this.#validated, path) ?? process.env[path];
    return found !== undefined || (typeof fallback === "object" && fallback?.infer) ? found : fallback;
  }

  getOrThrow(path, fallback) {
    const found = this.get(path, fallback);
    if (found === undefined) throw new TypeError();
    return found;
  }

  set(path, value) {
    this.#own[path] = process.env[path] = value;
  }
}

export const registerAs = (name, factory) => Object.assign(factory, { KEY: `CONFIGURATION(${name})`, namespace: name });

let loaded = {};

function providersOf(factories) {
  return factories.map((factory) => ({
    provide: factory.KEY ?? Symbol(),
    async useFactory() {
      const values = await factory();
      Object.assign(loaded, factory.namespace ? { [factory.namespace]: values } : values);
      return values;
    },
  }));
}

export class ConfigModule {
  static forRoot({ envFilePath = ".env", ignoreEnvFile, load = [], validate, validationSchema } = {}) {
    if (!ignoreEnvFile) config({ path: envFilePath });
    // A schema may supply defaults.
    const validated = validate ? validate({ ...process.env }) : validationSchema && $library("a schema checks it");
    const providers = providersOf(load);
    const own = (loaded = {});
    const service = { provide: ConfigService, inject: providers.map((each) => each.provide) };
    return { providers: [...providers, { ...service, useFactory: () => new ConfigService(own, validated) }] };
  }

  static forFeature(factory) {
    return { providers: providersOf([factory]) };
  }
}

metadataOf(ConfigModule).module = { providers: [{ provide: ConfigService, useFactory: () => new ConfigService(loaded) }] };
