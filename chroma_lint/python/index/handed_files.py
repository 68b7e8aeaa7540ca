"""The code that a library may run when it is handed a command line, a script, a directory or a file of settings."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.python.index import pickles
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.loads import IS_TEST, PythonLoads
from chroma_lint.python.index.task_files import TaskFiles
from chroma_lint.python.index.texts import Texts
from chroma_lint.python.syntax.loose_code import imports_in

READ_UNASKED = {
    "DockerCompose": ("docker-compose.yml", "docker-compose.yaml", "compose.yml", "compose.yaml"),
}
"""Functions of libraries, with the files of settings that each looks for."""
_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf")
_MAY_LEAD_TO_CODE = (".py", ".sh", ".ipynb", *_SETTINGS, *pickles.SUFFIXES)
_OF_THE_TOOLS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "package.json")
_LAUNCHERS = (r"python[\d.]*", "uv", "poetry", "bash", "sh", "uvicorn", "gunicorn", "celery", "streamlit")
_SHELL_SCRIPT = re.compile(r"(?<![\w.-])[\w.-]+\.sh\b")
_VALUE = re.compile(r"""(?m)(?:[:=]|^\s*-)\s*["']?(?:\w+://|%\(\w+\)s/)?([\w./:-]+)["']?\s*(?:$|[,#}])""")


class HandedFiles:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._loads = codebase, codebase.shared(PythonLoads)
        self._installed = codebase.shared(Commands).installed
        self.graph = LoadGraph(codebase.sources("python"), self._loads)
        self.behind, self.behind_settings_of = cache(self._find_behind), cache(self._find_behind_settings)
        programs = "|".join((*_LAUNCHERS, *map(re.escape, sorted(self._installed))))
        self._command = re.compile(rf"(?:\S*/)?(?:{programs})(?= )")

    def _find_behind(self, path: str) -> tuple[str, ...]:
        """The source files, for a path in the project."""
        if path in self.graph or path not in self._codebase.files:
            return tuple(self._scripts_at(path))
        if path.endswith(pickles.SUFFIXES):
            return tuple(self.behind_pickle(self._codebase.content(path).decode("latin-1")))
        if path.endswith(".ipynb"):
            imports = imports_in(self._codebase.shared(Texts).code_in(path))
            return tuple(file for name in imports for file in self._loads.imported(name, path))
        if not path.endswith((*_SETTINGS, ".sh")) or posixpath.basename(path) in _OF_THE_TOOLS:
            return ()
        found, scripts = list[str](), [path]
        for script in scripts:  # which grows
            text = self._codebase.text_of(script)
            found += self._in_values(text, script)
            found += (file for each in self._command.finditer(text) for file in self._in_line_at(text, each.start()))
            named = (each for word in _SHELL_SCRIPT.findall(text) for each in self.by_name.get(word, ()))
            scripts += [each for each in dict.fromkeys(named) if each not in scripts]
        return tuple(dict.fromkeys(found))

    def _find_behind_settings(self, package: str) -> tuple[str, ...]:
        """For the files that are named after a library, such as scrapy.cfg. It may read those without being told to."""
        settings = (path for path, part in self._codebase.shared(TaskFiles).by_program.get(package, ()) if part is None)
        named = [path for path in settings if path.endswith(_SETTINGS)]
        is_a_library = bool(named) and not self._loads.module(package, "") and package not in sys.stdlib_module_names
        return tuple(file for path in named for file in self.behind(path)) if is_a_library else ()

    def behind_name(self, text: str, holder: str) -> tuple[str, ...]:
        """For a string such as `jobs.index` or `jobs:index`."""
        module, _, member = text.replace(":", ".").rpartition(".")
        if not module[:1].isalpha() or not member.isidentifier():
            return ()
        defining = (each for each in self._loads.module(module, holder) if self.may_offer(each, member))
        return (*self._loads.module(f"{module}.{member}", holder), *defining)

    def may_offer(self, path: str, member: str) -> bool:
        """Unlike `crm.py` for the text `crm.db`, if it only has a local of that name."""
        is_spelt = self._codebase.scan(path).names.has_any((member, "__getattr__", "*"))
        unit = self._codebase.unit(path) if is_spelt else None
        outline = unit.outline if unit else ()
        bound = {name for each in outline for name in (*each.facts.rebinds, *(() if each.owner else each.defines))}
        bound.update(spelt.bound for each in outline for spelt in each.facts.imports if each.kind == "statement")
        return not bound.isdisjoint((member, "__getattr__", "*"))

    def behind_end(self, end: str, holder: str | None = None) -> list[str]:
        """For a path whose start isn't known. One that a file spells starts there, or in a directory above it."""
        fitting = (path for path in self.by_name.get(posixpath.basename(end), ()) if f"/{path}".endswith(f"/{end}"))
        near = (path for path in fitting if holder is None or self._may_start_at(path.removesuffix(end), holder))
        return [file for path in near for file in self.behind(path)]

    def _may_start_at(self, directory: str, holder: str) -> bool:
        """The steps in between may be spelt elsewhere in the file."""
        own = posixpath.commonpath([directory, holder])
        steps = directory.removeprefix(own).split("/")
        return all(self._codebase.spells(holder, step) for step in steps)

    def behind_command(self, line: str) -> list[str]:
        if not self._command.match(line):
            return []
        return [
            *self._in_line_at(line, 0),
            *(file for word in _SHELL_SCRIPT.findall(line) for file in self.behind_end(word)),
        ]

    def in_package(self, name: str) -> list[str]:
        """The modules below the directories that a dotted name or a path may mean."""
        end = name.replace(".", "/")
        directories = (each for each in self.by_name.get(posixpath.basename(end), ()) if f"/{each}".endswith(f"/{end}"))
        inside = (path for each in directories for path in self._codebase.project.files_from(f"{each}/"))
        return [path for path in inside if path in self.graph and not IS_TEST.search(path)]

    def behind_program(self, name: str) -> tuple[str, ...]:
        """For a command that the project installs, or a runner of its tasks."""
        if name in self._installed:
            return self._loads.imported(self._installed[name].partition(":")[0], "")
        return tuple(self._loads.run_by(name, "")) if name in self._codebase.shared(TaskFiles).task_runners else ()

    def behind_pickle(self, text: str) -> list[str]:
        return [file for name in pickles.modules_in(text) for file in self._loads.imported(name, "")]

    def behind_word(self, word: str, holder: str) -> list[str]:
        """The module of that name beside the holder or above it, if the application never imports it."""
        near = (
            path for path in self.by_name.get(f"{word}.py", ()) if holder.startswith(path.removesuffix(f"{word}.py"))
        )
        modules = (
            path for path in near if path != holder and path in self.graph and path in self._loads.module(word, holder)
        )
        is_test_code = self._codebase.project.may_be_test_code
        return [
            path for path in modules if not IS_TEST.search(path) and all(map(is_test_code, self.graph.loaders_of(path)))
        ]

    def behind_module(self, name: str) -> tuple[str, ...]:
        return self._loads.imported(f"{name}.__main__", "") if name[:1].isalpha() else ()

    def _in_line_at(self, text: str, start: int) -> Iterator[str]:
        words = re.findall(r"[\w./:{}-]+", text[start:].partition("\n")[0])
        for before, word in zip(["", *words], words, strict=False):
            target = self._installed.get(word, word) if before in ("", "run") else word
            if word.endswith(".py"):
                # Where the file's name is filled in, any of the directory may be meant.
                end = posixpath.dirname(word) if "{" in posixpath.basename(word) else word
                yield from self.behind_end(end.rpartition("}")[2].lstrip("./"))
            elif before in ("-m", "-A") or ":" in target:
                yield from self.behind_module(target.partition(":")[0])

    def _scripts_at(self, path: str) -> list[str]:
        """In a directory, those that nothing outside it imports. A package that is imported is no heap of scripts."""
        if path in self.graph:
            return [] if IS_TEST.search(path) else [path]
        inside = {each for each in self._codebase.project.files_from(f"{path}/") if each in self.graph}
        imported = {each for each in inside if not inside.issuperset(self.graph.loaders_of(each))}
        is_package = f"{path}/__init__.py" in imported
        return [] if is_package or any(map(IS_TEST.search, inside)) else sorted(inside - imported)

    def _in_values(self, text: str, path: str) -> Iterator[str]:
        for value in dict.fromkeys(_VALUE.findall(text)):
            name = value.partition(":")[0]
            for home in dict.fromkeys(("", posixpath.dirname(path))) if name.strip("./") else ():
                yield from self._scripts_at(posixpath.normpath(posixpath.join(home, name)))
            yield from self.behind_name(value, path)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        """The files and directories that may lead to code."""
        files = (path for path in self._codebase.project.files if path.endswith(_MAY_LEAD_TO_CODE))
        found: dict[str, list[str]] = {}
        for path in (*files, *filter(None, self._codebase.listing)):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found
