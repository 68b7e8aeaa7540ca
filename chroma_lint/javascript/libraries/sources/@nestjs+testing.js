import { Application, Context } from "nest-application";
import { Injector } from "nest-injector";

class TestingModule extends Context {
  createNestApplication() {
    return new Application(this.injector);
  }
  createNestMicroservice() {
    return new Application(this.injector);
  }
}

class Builder {
  #overrides = new Map();
  #mocker;

  constructor(module) {
    this.module = module;
  }

  overrideProvider(token) {
    const replace = (provider) => {
      this.#overrides.set($libraryName(token) ?? token, provider);
      return this;
    };
    return {
      useValue: (useValue) => replace({ useValue }),
      useClass: (useClass) => replace({ useClass }),
      useFactory: ({ factory, inject }) => replace({ useFactory: factory, inject }),
      useModule: (useModule) => replace({ useModule }),
    };
  }

  useMocker(mocker) {
    this.#mocker = mocker;
    return this;
  }

  setLogger() {
    return this;
  }

  async compile() {
    return new TestingModule(await new Injector(this.#overrides, this.#mocker).build(this.module));
  }
}

for (const kind of ["Module", "Guard", "Interceptor", "Pipe", "Filter"]) {
  Builder.prototype[`override${kind}`] = Builder.prototype.overrideProvider;
}

export const Test = { createTestingModule: (module) => new Builder(module) };
