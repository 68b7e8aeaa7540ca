function plugin(given) {
  const unwrapped = $isUnknown(given) || typeof given === "function" ? given : given.default;
  unwrapped[Symbol.for("skip-override")] = true;
  return unwrapped;
}

plugin.fastifyPlugin = plugin;
module.exports = plugin;
