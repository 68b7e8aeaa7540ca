"""dotenv and its relatives, and Node's own `--env-file`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial

from chroma_lint.engine import strings
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.values import MISSING, Arguments, Const, Origin, Value, options, string
from chroma_lint.javascript.libraries.paths import path_in
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.environment import Variables
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, argument
from chroma_lint.project.data_files import read_dotenv
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.system import files

ON_IMPORT = ("dotenv/config", "dotenv/config.js", "@dotenvx/dotenvx/config", "dotenv-flow/config")
"""The modules that call their package's `config` when they are loaded."""
_REFERENCE = re.compile(r"\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)")


def _parse(text: Value) -> dict[str, Value]:
    try:
        entries = read_dotenv((string(text) or "").encode(errors="replace"))
    except Unreadable:
        return {}
    origin, lines = strings.origin_of([text]), (string(text) or "").splitlines()

    def place(name: str) -> Origin | None:
        line = next(
            (number for number, each in enumerate(lines, 1) if re.match(rf"(export )?{re.escape(name)}\b", each)), 1
        )
        return origin and origin._replace(line=line)

    return {name: Const(value, place(name)) for name, value in entries.items() if value is not None}


def populate(js: JavaScript, variables: Mapping[str, Value], *, override: bool = False) -> None:
    environment = js.process.environment
    for name, value in variables.items():
        # In a run that starts without the flag, the file sets it in time: that is no early read.
        is_unset_flag = name in js.process.flags and js.process.circumstances.flag is None
        old = MISSING if override else environment.peek(name) if is_unset_flag else environment.get(js.it, Const(name))
        environment.put(js.it, Const(name), or_else(old, partial(join, [value])))


def load(js: JavaScript, path: Value, *, override: bool = False, prefix: str = "") -> dict[str, Value]:
    """Sets a file's variables, and gives them."""
    found: dict[str, Value] = {}

    def take(text: Value) -> None:
        if string(text) is not None:
            variables = {name: value for name, value in _parse(text).items() if name.startswith(prefix)}
            found.update(variables)
            populate(js, variables, override=override)
        elif text is not MISSING and (override or string(path) is None):
            # Without `override`, a file that isn't committed does no more than the environment may.
            js.process.environment.open_up(js.it, js.data(text), overwrites=override)

    js.it.for_each(files.read(js.process, path), take)
    return found


def _config(js: JavaScript, arguments: Arguments) -> Value:
    given, parsed = Setting.given(js, arguments, 0), dict[str, Value]()
    override = any(not (given[name].is_absent or given[name].is_off) for name in ("override", "overload"))
    override = override or js.process.environment.peek("DOTENV_CONFIG_OVERRIDE") is not MISSING
    path = given["path"] | Setting(
        js, or_else(js.process.environment.peek("DOTENV_CONFIG_PATH"), lambda: Const(".env"))
    )
    if not given["processEnv"].is_absent:
        return MISSING

    def load_each(paths: Value) -> None:
        for each in Setting(js, paths).elements:
            parsed.update(load(js, path_in(js, Arguments([each.value])), override=override))

    js.it.for_each(path.value, load_each)
    return js.object({"parsed": js.object(parsed)})


def _populate(js: JavaScript, arguments: Arguments) -> Value:
    if not isinstance(argument(arguments, 0), Variables):
        return MISSING
    override = Setting.given(js, arguments, 2)["override"]
    populate(js, dict(js.entries(argument(arguments, 1))), override=not (override.is_absent or override.is_off))
    return js.object()


def files_for_mode(mode: str) -> list[str]:
    """The files that Vite and dotenv-flow read, strongest first."""
    return [f".env.{mode}.local", f".env.{mode}", ".env.local", ".env"]


def _config_by_mode(js: JavaScript, arguments: Arguments) -> Value:
    for name in files_for_mode(string(js.process.environment.peek("NODE_ENV")) or "development"):
        load(js, Const(name))
    return js.object()


def _expand(js: JavaScript, arguments: Arguments) -> Value:
    process = js.process
    for name, _ in Setting.given(js, arguments, 0)["parsed"].entries:
        for text in filter(None, map(string, options(process.environment.peek(name)))):
            pieces = _REFERENCE.split(text)
            parts: list[Value] = [Const(pieces[0])]
            for index in range(1, len(pieces), 4):
                braced, fallback, plain, after = pieces[index : index + 4]
                parts += [process.variable(Const(braced or plain), Const(fallback or "")), Const(after)]
            if len(parts) > 1:
                process.environment.put(js.it, Const(name), strings.concatenate(js.it, parts))
    return argument(arguments, 0)


def _parse_text(js: JavaScript, arguments: Arguments) -> Value:
    return js.it.each(
        argument(arguments, 0), lambda text: js.data(text) if string(text) is None else js.object(_parse(text))
    )


def _load_env_file(js: JavaScript, arguments: Arguments) -> Value:
    load(js, path_in(js, arguments) if arguments.positional else Const(".env"))
    return UNDEFINED


def _vite_variables(js: JavaScript, arguments: Arguments) -> Value:
    """Vite's `loadEnv`, which sets nothing."""
    mode, found = string(argument(arguments, 0)), dict[str, Value]()
    prefixes = tuple(Setting.given(js, arguments, 2).texts or ["VITE_"])
    for name in reversed(files_for_mode(mode or "test")):
        path = js.apply(js.library.value("path.join"), argument(arguments, 1), Const(name))
        for text in options(files.read(js.process, path)):
            found |= {key: value for key, value in _parse(text).items() if key.startswith(prefixes)}
    return js.object({name: js.process.variable(Const(name), value) for name, value in found.items()})


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("dotenv.config", "dotenv.configDotenv"), _config),
    **dict.fromkeys(("dotenv.parse", "util.parseEnv"), _parse_text),
    **dict.fromkeys(("dotenv-expand", "dotenv-expand.expand"), _expand),
    "dotenv.populate": _populate,
    "dotenv-flow.config": _config_by_mode,
    "process.loadEnvFile": _load_env_file,
    "vite.loadEnv": _vite_variables,
}
ALIASES = {"@dotenvx/dotenvx": "dotenv", "dotenv-safe": "dotenv"}
