// Reads {name: URL}, imports each module under every sequence of answers from maybe(), and prints what they showed.
import { readFileSync } from "node:fs";

const MAX_CONDITIONS = 5;

function plain(value) {
  if (value === undefined || (typeof value === "number" && !Number.isSafeInteger(value))) return `<${value}>`;
  if (typeof value === "function") return "<function>";
  if (typeof value === "symbol") return value.toString();
  if (Array.isArray(value)) return Array.from(value, plain);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([key, held]) => [key, plain(held)]));
}

async function run(url, answers) {
  const shown = [];
  let asked = 0;
  globalThis.show = (...values) => void shown.push(...values);
  globalThis.hidden = (value) => value;
  globalThis.maybe = () => asked < MAX_CONDITIONS && Boolean(answers & (1 << asked++));
  await import(`${url}?${answers}`).catch((error) => shown.push(`uncaught: ${error}`));
  do await new Promise(setImmediate);
  while (process.getActiveResourcesInfo().includes("Timeout"));
  return [plain(shown), asked];
}

const results = {};
for (const [name, url] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
  results[name] = [];
  for (let answers = 0, most = 0; answers < 1 << most; answers++) {
    const [shown, asked] = await run(url, answers);
    results[name].push(shown);
    most = Math.max(most, asked);
  }
}
console.log(JSON.stringify(results));
