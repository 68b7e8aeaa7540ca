// Registers every file below a directory, with its own directory as the prefix of its routes.
async function autoload(instance, { dir, options = {}, dirNameRoutePrefix = true }) {
  for (const [directory, exports] of $loadBelow(dir)) {
    const plugin = exports.default ?? exports;
    const own = exports.autoPrefix ?? plugin.autoPrefix ?? (dirNameRoutePrefix && directory ? `/${directory}` : "");
    const prefix = (options.prefix ?? "").replace(/\/$/, "") + own.replaceAll("/_", "/:");
    if (typeof plugin === "function") instance.register(plugin, { ...options, ...exports.autoConfig, prefix });
  }
}

autoload[Symbol.for("skip-override")] = true;
autoload.fastifyAutoload = autoload;
module.exports = autoload;
