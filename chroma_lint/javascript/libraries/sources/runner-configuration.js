// The helpers that runners' configuration files are written with.

const isTable = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export function mergeConfig(first, second) {
  const merged = { ...first };
  for (const [key, value] of Object.entries(second)) {
    const old = merged[key];
    if (Array.isArray(old) || (old !== undefined && Array.isArray(value))) merged[key] = [].concat(old, value);
    else merged[key] = isTable(old) && isTable(value) ? mergeConfig(old, value) : (value ?? old);
  }
  return merged;
}

export const defineConfig = (first, ...more) => (more.length ? Object.assign({}, first, ...more) : first);

export const configDefaults = {
  include: ["**/*.{test,spec}.?(c|m)[jt]s?(x)"],
  exclude: ["**/node_modules/**", "**/dist/**"],
  coverage: { exclude: [] },
};
export const defaultInclude = configDefaults.include;
export const defaultExclude = configDefaults.exclude;
