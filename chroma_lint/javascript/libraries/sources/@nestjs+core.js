// The injector imports this module's tokens, so it is loaded late.
async function start(kind, module) {
  const injector = await new (require("nest-injector").Injector)().build(module);
  return new (require("nest-application")[kind])(injector);
}

exports.NestFactory = {
  create: (module) => start("Application", module),
  createApplicationContext: async (module) => (await start("Context", module)).init(),
  createMicroservice: (module) => start("Application", module),
};
