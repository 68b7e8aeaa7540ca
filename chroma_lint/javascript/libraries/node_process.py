"""`process`, `module`, and the random names that tests make up."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine.flow import Raised
from chroma_lint.engine.values import Arguments, Const, Value, string
from chroma_lint.javascript.libraries.paths import path_in
from chroma_lint.javascript.semantics.code_in_text import run_text
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, Symbol, argument
from chroma_lint.system import machine

NODE = f"{machine.INSTALLED}/node"
_INSPECT = "nodejs.util.inspect.custom"
_RUN_TEXT = "runInContext runInNewContext runInThisContext compileFunction Script SourceTextModule"
_AT_THE_END = ("exit", "beforeExit")


def _exit(js: JavaScript, arguments: Arguments) -> Value:
    """A `catch` may stop it here, which errs towards running more."""
    raise Raised(js.error("Error", "the process exits"))


def _change_directory(js: JavaScript, arguments: Arguments) -> Value:
    js.process.change_directory(path_in(js, arguments))
    return UNDEFINED


def _listen(js: JavaScript, arguments: Arguments) -> Value:
    if string(argument(arguments, 0)) in _AT_THE_END:
        js.jobs.start_timer(argument(arguments, 1), Arguments([Const(0)]), float("inf"))
    else:
        js.library.call_standard("process.on", arguments)
    return js.library.external("process")


def _create_require(js: JavaScript, arguments: Arguments) -> Value:
    path = string(path_in(js, arguments)) or ""
    inside = machine.in_project(path)
    return js.modules.require_from(js.it.place().path if inside is None else inside + "/." * path.endswith("/"))


def _load(js: JavaScript, arguments: Arguments) -> Value:
    return js.apply(js.modules.require_from(js.it.place().path), path_in(js, arguments))


def _anything(reason: str) -> Callable[..., Value]:
    return lambda js, *_: js.it.unknown(reason, truth=True)


FUNCTIONS: dict[str, Model] = {
    "process.cwd": lambda js, _: js.process.directory,
    "process.chdir": _change_directory,
    **dict.fromkeys(("process.exit", "process.abort"), _exit),
    **dict.fromkeys(("process.on", "process.once"), _listen),
    **{f"vm.{name}": run_text for name in _RUN_TEXT.split()},
    "module.createRequire": _create_require,
    **dict.fromkeys(("module._load", "module.Module._load", "module.register", "process.getBuiltinModule"), _load),
    **dict.fromkeys(
        ("crypto.randomUUID", "globalThis.crypto.randomUUID", "uuid.v4", "nanoid.nanoid"), _anything("it is random")
    ),
}
VALUES: dict[str, Callable[[JavaScript], Value]] = {
    "process.argv": lambda js: js.array(Const(NODE), Const(f"{machine.INSTALLED}/runner.js")),
    "util.inspect.custom": lambda js: js.realm.symbols.setdefault(_INSPECT, Symbol(_INSPECT)),
    "process.execArgv": lambda js: js.array(),
    "process.execPath": lambda js: Const(NODE),
    **{f"process.{name}": _anything(f"it is process.{name}") for name in ("pid", "platform", "version", "versions")},
}
ALIASES = {"process.nextTick": "globalThis.queueMicrotask", "shelljs.env": "process.env", "std-env.env": "process.env"}
