"""The project's scripts that a library is handed by their paths, as a pool of workers or a loader of plugins is."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Arguments, Cause, Const, Text, Value, options
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.task_files import TaskFiles
from chroma_lint.javascript.libraries.conducts import may_load_paths
from chroma_lint.javascript.libraries.paths import Url
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Object
from chroma_lint.system import machine

_COMMAND = re.compile(r"(?:\w+=\S* +)*(?:node|tsx|ts-node|p?npm|npx|yarn|bun|bash|sh) ")


def note_handed_paths(js: JavaScript, name: str, arguments: Arguments) -> None:
    if name == "next":
        served = js.process.codebase.shared(TaskFiles).served_by(("next", "start"), None)
        js.it.note_gap(Cause("Next.js may load its pages and routes", js.it.place()), js.it.reach.within(served))
    if not may_load_paths(name):
        return
    texts = list(_texts_in(js, arguments.positional))
    for line in filter(_COMMAND.match, texts):
        scripts = js.process.codebase.shared(_loads).started_by(line, js.it.place().path)
        js.it.note_gap(
            Cause(f"{name}() is handed a command line, and may run it", js.it.place()), js.it.reach.within(scripts)
        )
    for path in (path for text in texts for path in _paths_meant_by(js, text)):
        if scripts := _scripts_at(js, path):
            cause = Cause(f"{name}() is handed {path}, and may load it", js.it.place())
            js.it.note_gap(cause, js.it.reach.within(scripts))


def behind_paths(js: JavaScript, paths: Sequence[str]) -> int:
    """The sites, wherever the paths start. No code runs for the answer."""
    scripts = js.process.codebase.shared(_loads).scripts_among(paths) if paths else ()
    return js.it.reach.within(scripts) & js.it.reach.sites


def _loads(codebase: Codebase) -> JavaScriptLoads:
    return JavaScriptLoads(codebase, tuple)


def _paths_meant_by(js: JavaScript, text: str) -> Iterator[str]:
    """A loader may start from the file that calls it."""
    beside = posixpath.join(machine.absolute(posixpath.dirname(js.it.place().path)), text)
    spelt = [text, *([beside] if text.startswith(("./", "../")) else [])] if "/" in text or "." in text else []
    return filter(None, (machine.in_project(spell(js.process.resolve(Const(each)))) for each in spelt))


def _texts_in(js: JavaScript, values: Sequence[Value]) -> Iterator[str]:
    pending, seen = [option for value in values for option in options(value)], set[Value]()
    for value in pending:  # which grows
        if isinstance(value, (Const, Text, Url)):
            yield spell(options(js.it.to_text(value))[0]).removeprefix("file://")
        elif value not in seen and (type(value) is Seq or (type(value) is Object and value.proto is None)):
            seen.add(value)
            pending += [
                each
                for held in (value.items.all() if isinstance(value, Seq) else value.held())
                for each in options(held)
            ]


def _scripts_at(js: JavaScript, path: str) -> list[str]:
    codebase = js.process.codebase
    if "*" in path:
        pattern = re.sub(r"\{[^}]*\}", "*", path).replace("**/", "*")
        return [each for each in codebase.sources("javascript") if fnmatchcase(each, pattern)]
    if codebase.is_directory(path):
        is_package = codebase.is_file(f"{path}/package.json")  # It is handed over as a working directory.
        return [] if is_package else [each for each in codebase.sources("javascript") if each.startswith(f"{path}/")]
    found = js.modules.resolve(machine.absolute(path), "")
    return [found.name] if found.kind == "source" else codebase.shared(_loads).scripts_in_settings(path)
