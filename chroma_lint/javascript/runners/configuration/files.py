"""Loading configuration files, and finding what they name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.values import Const, Origin, Text, Unknown, Value, string
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.configuration import patterns
from chroma_lint.javascript.runners.launches import DEFAULT_CONFIGS, Launch
from chroma_lint.javascript.semantics.host import from_host
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, External, Object, is_function
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.project.data_files import read_jsonc, read_toml, read_yaml
from chroma_lint.system import machine

_DATA_READERS = {".json": read_jsonc, ".jsonc": read_jsonc, ".yaml": read_yaml, ".yml": read_yaml, ".toml": read_toml}
_ONLY_PICK_FILES = re.compile(
    r"(in|ex)clude\w*|ignore|coverage\w*|collectCoverageFrom|test(Match|Regex|Ignore|Dir)|\w+Patterns|spec|watch\W\w+"
    r"|alias|moduleNameMapper|resolve|build|optimizeDeps|deps|env|define|roots?|rootDir|dir|webServer|typecheck"
)


def load(js: JavaScript, path: str | None, launch: Launch) -> Setting:
    """Runs a configuration file, if it is a script."""
    if path is None:
        return Setting(js, UNDEFINED)
    if (read := _DATA_READERS.get(posixpath.splitext(path)[1])) is not None:
        data = Setting(js, from_host(js, read(js.process.codebase.project.read(path)), Origin(path, 1)))
        return data[launch.runner] if posixpath.basename(path) == "package.json" else data
    exports = Setting(js, js.modules.load_file(path))
    return evaluated(exports["default"] | exports, launch)


def evaluated(config: Setting, launch: Launch) -> Setting:
    js = config.js
    context = js.object({"mode": Const(mode_of(launch)), "command": Const("serve")})
    return Setting(
        js, js.wait(js.it.each(config.value, lambda each: js.apply(each, context) if is_function(each) else each))
    )


def mode_of(launch: Launch) -> str:
    return next(iter(launch.command.values("--mode")), "test")


def home_of(launch: Launch) -> str:
    return launch.directory if launch.config is None else posixpath.dirname(launch.config)


def directory_in(base: str, given: Setting | str | None) -> str:
    text = given.text if isinstance(given, Setting) else given
    found = machine.in_project(posixpath.join(machine.absolute(base), text or "."))
    return base if found is None else found


def switches_in(config: Setting, *names: str) -> frozenset[str]:
    return frozenset(name for name in names if config[name].is_on)


def are_known(*settings: Setting) -> bool:
    return not any(isinstance(each.value, (Unknown, External, Text)) for given in settings for each in given.elements)


def projects_named(js: JavaScript, root: str, names: Sequence[str], runner: str) -> Iterator[tuple[str, str | None]]:
    """The directory and the configuration file of each project that is named by a path or a glob."""
    codebase = js.process.codebase
    wanted, unwanted = patterns.globs(root, [name.rstrip("/") for name in names]), patterns.negated(root, names)
    for path in (*codebase.listing, *codebase.project.files) if names else ():
        location = machine.absolute(path).rstrip("/")
        if not any(matches(location) for matches in wanted) or any(matches(location) for matches in unwanted):
            continue
        if codebase.is_directory(path):
            inner = (inside(path, name) for name in DEFAULT_CONFIGS[runner] if "workspace" not in name)
            yield path, next(filter(codebase.is_file, inner), None)
        elif path.endswith((*SOURCE_SUFFIXES, ".json")):
            yield posixpath.dirname(path), path


def texts_in(config: Setting) -> Iterator[str]:
    """Every string, at any depth, that may name a module for the runner to load."""
    pending, seen = [config], set[Value]()
    for given in pending:  # which grows
        for each in given.elements:
            if (text := string(each.value)) is not None:
                yield text
            elif each.value not in seen and type(each.value) in (Object, Seq):
                seen.add(each.value)
                pending += [inner for name, inner in each.entries if not _ONLY_PICK_FILES.fullmatch(name)]
