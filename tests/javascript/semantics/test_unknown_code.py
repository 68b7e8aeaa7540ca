"""Libraries, the environment, and the places where the analysis gives up."""

import pytest

from chroma_lint.engine.values import Const
from chroma_lint.javascript.semantics.library import Models
from chroma_lint.javascript.semantics.objects import Modelled, argument
from tests.javascript.semantics.snippet import interpret, one_of

MAYBE_RAN = [{"...": "ran"}]


class Client(Modelled):
    def attribute(self, js, name):
        return Const("from the model") if name == "kind" else super().attribute(js, name)


def make_client(js, arguments):
    js.put(client := Client(), "options", argument(arguments, 0))
    return client


@pytest.mark.parametrize(
    "use",
    [
        "lib.run(() => show('ran'))",
        "lib.run({ hooks: [{ start() { show('ran'); } }] })",
        "lib.run(new (class { start() { this.#go(); } #go() { show('ran'); } })())",
        "lib.run(class { start() { show('ran'); } })",
        "lib.run((function* () { show('ran'); })())",
        "const app = lib(); app.use(() => {}); app.handler = () => show('ran'); lib.request(app).send()",
        "new (class extends lib.Base { hook() { show('ran'); } })().inherited()",
        "process.on('exit', () => show('ran'))",
    ],
)
def test_a_library_may_call_what_it_is_handed(use):
    assert interpret(f"import lib from 'lib'; {use};").shown == MAYBE_RAN


def test_a_library_decorator_keeps_the_class_and_what_it_was_handed():
    source = """
        import { Module, Injectable, start } from "framework";
        @Injectable() class Service { init() { show("ran"); } }
        @Module({ providers: [Service] }) class App { static kept = true; }
        show(App.kept);
        start(App);
    """
    assert interpret({"main.ts": source}).shown == [True, *MAYBE_RAN]


def test_a_library_that_merges_may_change_its_first_argument():
    source = "import merge from 'lodash.merge'; const o = { a: { b: 1 } }; merge(o, hidden()); show(o.a.b);"
    assert interpret(source).shown == [one_of(1, "*")]


def test_a_promise_of_a_library_is_followed_for_certain():
    assert interpret("import lib from 'lib'; lib.start().then(() => show('ran'));").shown == ["ran"]


def test_a_time_limit_does_not_end_the_wait_for_a_library():
    source = """
        import lib from "lib";
        await new Promise((resolve, reject) => { setTimeout(reject, 5); lib.on("ready", resolve); });
        show("goes on");
    """
    assert interpret(source).shown == ["goes on"]


def test_a_callback_of_a_promise_that_a_library_settles_runs_in_doubt():
    doubts = []
    source = "import lib from 'lib'; new Promise((resolve) => lib.on('ready', resolve)).then(note);"
    interpret(
        source,
        prepare=lambda js: js.put(
            js.globals, "note", js.native("note", lambda _: doubts.append(js.it.doubt) or Const(0))
        ),
    )
    assert [doubt.reason for doubt in doubts] == ["it runs only if a library settles a promise"]


def test_a_timer_that_restarts_itself_ends():
    assert interpret("function tick() { show(1); setTimeout(tick, 1); } tick();").shown == [1, 1, 1]


def test_models_in_code_and_in_source(tmp_path):
    (file := tmp_path / "lib.js").write_text("import { make } from '%coded'; export const open = (a) => make(a);")
    models = Models({"%coded.make": make_client, "*.Client": make_client}, {}, {"lib": file}, {"other": "lib"})
    source = """
        import { open } from "other";
        class Own extends require("any").Client { constructor() { super(2); this.own = 3; } }
        const own = new Own();
        show(open(1).options, own.options, own.kind, own.own, own.absent);
    """
    assert interpret(source, models=models).shown == [1, 2, "from the model", 3, "<undefined>"]


@pytest.mark.parametrize("runner", ["jest", "vi"])
def test_mocks_are_hoisted_above_imports(runner):
    files = {
        "a.js": "show('loaded');",
        "main.js": f"import './a.js'; show('body'); {runner}.mock('mocked');",
    }

    def prepare(js):
        js.put(js.globals, runner, js.object({"mock": js.get(js.globals, "show")}))

    assert interpret(files, prepare=prepare).shown == ["mocked", "loaded", "body"]


def test_an_unknown_variable_is_a_string_that_guards_narrow():
    source = """
        const name = process.env.DATABASE;
        if (!name?.startsWith("test_")) throw new Error("refused");
        show(name, typeof (process.env.OTHER ?? ""), process.env.DATABASE);
    """
    assert interpret(source, any_environment=True).shown == ["test_*", "string", "test_*"]


@pytest.mark.parametrize(
    ("guard", "narrowed"),
    [
        ("/^test_/i.test(name)", "test_*"),
        ("name.match(/^test_/)", "test_*"),
        ("name.trim().toLowerCase().endsWith('_test')", "*_test"),
        ("['a', 'b'].includes(name)", one_of("a", "b")),
        ("new Set(['a', 'b']).has(name)", one_of("a", "b")),
    ],
)
def test_guards(guard, narrowed):
    source = f"const name = process.env.DATABASE ?? ''; if (!{guard}) throw 0; show(name);"
    assert interpret(source, any_environment=True).shown == [narrowed]


@pytest.mark.parametrize(("handler", "name"), [("{}", one_of("new", "set")), ("{ throw error; }", "set")])
def test_only_a_swallowed_failure_leaves_work_undone(handler, name):
    source = f"""
        let name = "new";
        async function prepare() {{ await require("lib").work(); name = "set"; return 1; }}
        await prepare().catch((error) => {handler});
        show(name);
    """
    assert interpret(source).shown == [name]


def test_a_default_remembers_its_variable():
    result = interpret("const { A = 'a' } = process.env; show(A, process.env.B || 'b', process.env.C ?? 'c');")
    assert [each.origin.note for each in result.answers.items.known] == [f"the fallback for {name}" for name in "ABC"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("eval(hidden())", "it runs code from a string"),
        ("await import(hidden())", "the name of the module that is loaded isn't known"),
        ("import './absent.js'", "the import of absent.js can't be resolved"),
        ("undefined.connect()", "connect is read from undefined"),
        ("({}).connect()", "what is called is no function"),
        ("with (hidden()) {}", "a with statement isn't modelled"),
    ],
)
def test_gaps(source, reason):
    result = interpret(f"{source}; show('goes on');")
    assert (result.gaps, result.shown) == ([reason], ["goes on"])


def test_a_large_object_that_is_handed_over_is_searched_to_its_end():
    routes = "{ path: {} }, " * 300 + "{ handler() { show('ran'); } }"
    assert interpret(f"require('lib').serve({{ routes: [{routes}] }});").shown == MAYBE_RAN


def test_a_missing_global_comes_from_the_file_that_sets_it_unless_it_is_probed():
    main = "try { App; } catch { show('absent'); } show(typeof App, App.name);"
    files = {"app.js": "globalThis.App = { name: 'app' };", "main.js": main}
    assert interpret(files).shown == ["absent", "undefined", "app"]


def test_a_file_that_does_not_parse_is_a_gap_and_exports_anything():
    result = interpret({"broken.js": "function {", "main.js": "import { a } from './broken.js'; show(a);"})
    assert (result.gaps, result.shown) == (["broken.js can't be analysed: it has a syntax error"], ["*"])


def test_endless_branching_is_given_up_on_and_the_sure_path_goes_on():
    lines = [f"const f{n} = () => (maybe() ? f{n + 1}() : f{n + 1}());" for n in range(30)]
    result = interpret("\n".join([*lines, "const f30 = () => 0, last = () => show('goes on'); f0(); last();"]))
    assert result.shown == ["goes on"]
    assert result.gaps[0].endswith("is called on too many undecided paths to follow")
