"""A plan as a suite for `node --test`. Each action stands where its phase does, or in a helper that may be skipped."""

import random
import textwrap

from tests.oracle.aliases.plans import PHASES
from tests.oracle.aliases.spelling import PAYLOADS, Holder, spell

_ITEM = ["@h.item", "@h['item']", "(({ item }) => item)(@h)"]
_SET_ITEM = ["@h.item = @x", "Object.assign(@h, { item: @x })", "Reflect.set(@h, 'item', @x)"]
HOLDERS = {
    "array": Holder(
        ["[@x]", "Array.of(@x)"],
        ["@h.at(-1)", "@h[@h.length - 1]", "[...@h].pop()"],
        ["@h.push(@x)", "@h[@h.length - 1] = @x", "@h.splice(0, @h.length, @x)", "@h.fill(@x)"],
    ),
    "map": Holder(["new Map([['k', @x]])"], ["@h.get('k')", "[...@h.values()][0]"], ["@h.set('k', @x)"]),
    "set": Holder(["new Set([@x])"], ["[...@h][0]"], ["@h.clear(), @h.add(@x)"]),
    "object": Holder(["({ item: @x })", "Object.create({ item: @x })"], _ITEM, _SET_ITEM),
    "box": Holder(["new parts.Box(@x)"], [*_ITEM, "@h.get()", "@h.shown"], [*_SET_ITEM, "@h.put(@x)"]),
    "private": Holder(["new parts.Safe(@x)"], ["@h.content"], ["@h.content = @x"]),
    "class": Holder(["(class { static item = @x })", "Object.assign(() => {}, { item: @x })"], _ITEM, _SET_ITEM),
    "cell": Holder(["parts.newCell(@x)"], ["@h.take()"], ["@h.give(@x)"]),
    "symbol": Holder(["({ [parts.KEY]: @x })"], ["@h[parts.KEY]"], ["@h[parts.KEY] = @x"]),
    "weak": Holder(["new WeakMap([[parts.safe, @x]])"], ["@h.get(parts.safe)"], ["@h.set(parts.safe, @x)"]),
    "proxy": Holder(["new Proxy({ item: @x }, {})"], _ITEM, _SET_ITEM),
    "global": Holder(["parts.newEntry(@x)"], ["parts.entries.get(@h)"], ["parts.entries.set(@h, @x)"]),
    "view": Holder(["(() => @d)", "((h = @h) => @r)", "((h) => @r).bind(null, @h)"], ["@h()"], []),
}
_FORMS = {
    "idle": ["(() => 'unit')", "parts.safe"],
    "same": [
        *("@x", "[@x][0]", "new parts.Box(@x).item", "({ ...{ item: @x } }).item", "(null ?? @x)"),
        *("[].concat([@x])[0]", "Object.entries({ k: @x })[0][1]", "((...all) => all[0])(@x)"),
        *("[@x].find(() => true)", "new WeakRef(@x).deref()"),
        "(() => { try { throw @x; } catch (thrown) { return thrown; } })()",
        "(function* () { yield @x; })().next().value",
        "(() => { for (const each of [@x]) return each; })()",
        "(function () { return arguments[0]; })(@x)",
        "(function () { return this; }).call(@x)",
        "[0].reduce((first) => first, @x)",
    ],
    "fire": ["@x()", "[@x].map((step) => step())[0]", "@x.call(null)"],
    "defer": [
        "(() => @d())",
        "((h) => @r()).bind(null, @h)",
        "(function step() { return @d(); })",
        "parts.bound(new (class { h = @h; run() { const { h } = this; return @r(); } })(), 'run')",
        "parts.stepping((function* (h) { for (;;) yield @r(); })(@h))",
    ],
    "getter": ["((h) => @r)", "parts.bound(new (class { get(h) { return @r; } })(), 'get')"],
    "setter": [
        "((h, x) => { @w; })",
        "((first, h, x) => { @w; }).bind(null, 0)",
        "parts.bound({ put(h, x) { @w; } }, 'put')",
    ],
    "call": [
        *("@f(@a)", "parts.call(@f, @a)", "new parts.Box(@f).item(@a)", "@f.call(null, @a)"),
        *("Reflect.apply(@f, null, [@a])", "[@f].map((step) => step(@a))[0]", "@f.bind(null, @a)()"),
    ],
    "defer_write": [
        "((h = @h, x = @x) => { @w; return 'unit'; })",
        "((h, x) => { @w; return 'unit'; }).bind(null, @h, @x)",
    ],
}
_STORE = """import { ChromaClient } from "chromadb";
let current;
export const connect = (database = current) => new ChromaClient({ host: "HOST", database }).heartbeat();
export function give() {}
export function reset() { current = undefined; }
export function isolate() { current = "unit"; }
"""
SHARED = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "parts.mjs": textwrap.dedent("""
        export function safe() { return "unit"; }
        export const KEY = Symbol();
        export const call = (step, ...given) => step(...given);
        export const entries = new Map();
        export function newEntry(item) { const key = {}; entries.set(key, item); return key; }
        export class Box {
          constructor(item) { this.item = item; }
          get() { return this.item; }
          put(item) { this.item = item; }
          get shown() { return this.item; }
        }
        export class Safe {
          #content;
          constructor(content) { this.#content = content; }
          get content() { return this.#content; }
          set content(content) { this.#content = content; }
        }
        export const newCell = (item) => ({ take: () => item, give(next) { item = next; } });
        export const bound = (object, method) => object[method].bind(object);
        export const stepping = (steps) => () => steps.next().value;
    """),
}
STAND_IN = {
    "node_modules/chromadb/index.js": """exports.ChromaClient = class {
        constructor({ host, database }) { database || require("fs").appendFileSync(__filename + ".log", `<${host}>`); }
        heartbeat() {}
    };"""
}
LOG = "node_modules/chromadb/index.js.log"
COMMAND = ["node", "--test"]


def files_of(plan, number):
    dice, helpers, lines = random.Random(number), [], {phase: [] for phase in PHASES}
    payload = dice.choice(PAYLOADS)
    types, phases = ({each.name: getattr(each, field) for each in plan.actions} for field in ("type", "phase"))
    for action in plan.actions:
        is_outside = action.phase != "import"
        given = [f"wiring.{name}" if is_outside and phases[name] == "import" else name for name in action.operands]
        if action.verb == "payload":
            value = f"store.{payload}"
        elif dice.random() < 0.6:
            parameters = ["a", "b", "c"][: len(given)]
            body = spell(action, types, HOLDERS, _FORMS, parameters)
            body = body if action.verb == "write" else f"return {body}"
            helpers.append(f"export function make_{action.name}({', '.join(parameters)}) {{ {body}; }}\n")
            value = f"app.make_{action.name}({', '.join(given)})"
        else:
            value = spell(action, types, HOLDERS, _FORMS, given)
        declaration = {"import": "export const ", "fixture": ""}.get(action.phase, "const ")
        lines[action.phase].append(f"{declaration}{action.name} = ({value});\n")
    sources = {"parts": "parts", "app": f"app{number}", "store": f"store{number}", "wiring": f"wiring{number}"}
    imports = [f'import * as {name} from "./{file}.mjs";\n' for name, file in sources.items()]
    before, after = {
        "connect": ("", ""),
        "reset": ("store.isolate();\n", "store.connect();\n"),
        "give": ("", f"store.connect({[each.name for each in plan.actions if each.verb == 'fire'][-1]});\n"),
    }[payload]
    body = [before, *lines["test"], after]
    return {
        f"store{number}.mjs": _STORE.replace("HOST", f"data{number}"),
        f"app{number}.mjs": "".join([imports[0], *helpers]),
        f"wiring{number}.mjs": "".join([*imports[:3], *lines["import"]]),
        f"plan{number}.test.mjs": "".join(['import { before, test } from "node:test";\n', *imports])
        + "".join(f"let {name};\n" for name in types if phases[name] == "fixture")
        + f"before(() => {{\n{''.join(lines['fixture'])}}});\n" * bool(lines["fixture"])
        + f"test('first', () => {{\n{''.join(lines['first test'])}}});\n" * bool(lines["first test"])
        + f"test('last', () => {{\n{''.join(body)}}});\n",
    }
