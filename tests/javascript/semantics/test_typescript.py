"""What TypeScript and JSX add. The answers are those of the code that the compiler writes."""

import pytest

from tests.javascript.semantics.snippet import interpret

CASES = {
    "enums": (
        """
        enum Level { Low, High = 5, Higher, Both = High | 2 }
        const enum Name { Test = "test", "with space" = `x` }
        enum Level { Last = 9 }
        show(Level.Low, Level.Higher, Level.Both, Level[5], Level.Last, Name.Test, Object.keys(Name));
        """,
        [0, 6, 7, "High", 9, "test", ["Test", "with space"]],
    ),
    "namespaces": (
        """
        namespace Outer.Inner { export const a = 1; const own = 2; export function f() { return a + own; } }
        namespace Outer { export class Thing {} }
        import f = Outer.Inner.f;
        show(f(), Object.keys(Outer.Inner).sort(), Outer.Thing.name);
        """,
        [3, ["a", "f"], "Thing"],
    ),
    "parameter properties": (
        """
        abstract class Base<T> implements Shape {
          declare given: string; unset?: T; copy = this.host;
          constructor(private readonly host: string, public port = 8000, plain?: number) {}
          abstract area(): number;
          overloaded(a: string): void;
          overloaded(this: Base<T>, a: unknown) { return a; }
        }
        class Child extends Base<string> { constructor(protected name: string) { super("h"); } }
        show(new Child("n"), new Child("n").overloaded(1));
        """,
        [{"host": "h", "port": 8000, "copy": "h", "name": "n"}, 1],
    ),
    "casts": (
        """
        const o = { a: 1 } as const satisfies Record<string, number>;
        (o as any).b = <number>(o!.a as unknown);
        function same<T>(value: T): T { return value; }
        show(o, same<string>("s"), (same<number>)(2));
        """,
        [{"a": 1, "b": 1}, "s", 2],
    ),
    "operators before an assertion or type arguments": (
        """
        const o = { no: false, n: 2, same<T>(value: T) { return value; }, async later<T>() { return 5; }, Map };
        show(!o!.no, typeof o!.n, o.n && o!.no, 1 + o.n! * 2, 1 + o.same<number>(2), !o.same<number>(0));
        show(await o.later<number>(), new o!.Map().size);
        """,
        [True, "number", False, 5, 3, True, 5, 0],
    ),
    "types that the grammar can't read": (
        """
        export type * from "./absent";
        interface Box<in out T> { value: T }
        type Broken = { [K in keyof]: 1 };
        let list: import("./absent").Item[] = [];
        const load = async <T,>(value?: T) => value;
        show(list, await load<typeof import("./absent")>(), await load<typeof import('./absent')>(1));
        """,
        [[], "<undefined>", 1],
    ),
    "using": (
        """
        const open = (name: string) => ({ [Symbol.dispose]: () => show(name) });
        async function work() { using a = open("a"); await using b = open("b"); using c = null; return show("body"); }
        await work();
        """,
        ["body", "b", "a"],
    ),
    "decorators": (
        """
        const seen: string[] = [];
        const doubled = (_: object, key: string, descriptor: PropertyDescriptor) => {
          const original = descriptor.value;
          descriptor.value = function () { return original.call(this) * 2; };
        };
        const noted = (note: string) => (target: any, key?: string) => { seen.push(`${note} ${key ?? target.name}`); };
        @noted("class")
        export class Thing {
          @noted("field") size = 2;
          @doubled
          measure() { return this.size; }
        }
        show(new Thing().measure(), seen);
        """,
        [4, ["field size", "class Thing"]],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_typescript(name):
    source, expected = CASES[name]
    result = interpret({"main.ts": source})
    assert (result.shown, result.gaps) == (expected, [])


@pytest.mark.parametrize(
    ("statement", "is_loaded"),
    [
        ("import type { Thing } from './thing';", False),
        ("import { type Thing } from './thing';", False),
        ("import { Thing } from './thing'; let a: Thing; let b: typeof Thing; // Thing", False),
        ("import * as all from './thing'; let a: all.Thing;", False),
        ("export type { Thing } from './thing';", False),
        ("import { Thing } from './thing'; const f = () => ({ Thing });", True),
        ("import { Thing } from './thing'; export { Thing };", True),
        ("import './thing';", True),
        ("import all = require('./thing');", True),
    ],
)
def test_an_import_that_is_only_used_as_a_type_is_dropped(statement, is_loaded):
    files = {"thing.ts": "show('loaded'); export class Thing {}", "main.ts": statement}
    assert interpret(files).shown == ["loaded"] * is_loaded


def test_a_compiler_can_be_told_to_keep_such_imports():
    files = {"thing.ts": "show('loaded'); export class Thing {}", "main.ts": "import { Thing } from './thing';"}
    assert interpret(files, prepare=lambda js: setattr(js.modules, "keeps_unused_imports", bool)).shown == ["loaded"]


def test_export_assignment():
    files = {"thing.cts": "export = { a: 1 };", "main.ts": "import thing from './thing.cjs'; show(thing.a);"}
    assert interpret(files).shown == [1]


@pytest.mark.parametrize("path", ["main.jsx", "main.tsx", "main.js"])
def test_a_library_may_render_a_component(path):
    source = """
        const Page = () => { show("rendered"); };
        <main title="a&b=c" {...show("spread")}>Tom & Jerry && {show("child")}<><Page /></>{/* nothing */}</main>;
    """
    result = interpret({path: source})
    assert (result.shown, result.gaps) == (["spread", "child", {"...": "rendered"}], [])


def test_flow_annotations_are_passed_over():
    assert interpret({"main.js": "function f(a: number): string { return a; } show(f(1));"}).shown == [1]
