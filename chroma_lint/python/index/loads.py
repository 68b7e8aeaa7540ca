"""The files that a Python file may load, whatever is on `sys.path` at the time."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import names
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.starters import may_start_programs
from chroma_lint.python.index.task_files import TaskFiles
from chroma_lint.python.semantics.finder import Finder, declared_entry_points, files_by_dotted_name

_LOAD_FILES = names("runpy spec_from_file SourceFileLoader load_source builtins.exec")
_RUN_FILES = _LOAD_FILES | names("sys.executable AppTest pytest.main")
_ENTER_A_SITE = ("call_command", "objects", "save")
_DJANGO_ENTRY = re.compile(r"(^|/)(urls|apps|signals|middleware)\.py$|/management/commands/")
_SERVE_DJANGO = ("django.core.wsgi", "django.core.asgi", "django.core.handlers")
_FILE_NAME = re.compile(r"\.(json\w?|ya?ml|toml|ini|cfg|txt|md|log|db|csv|html|js|ts|sh|env)$")
_TAKE_ANY_FILE = _LOAD_FILES | names("glob listdir iterdir scandir walk iter_modules")
_READ_ENTRY_POINTS = frozenset({"importlib.metadata", "importlib_metadata", "pkg_resources"})
IS_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")


class PythonLoads:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._files: dict[str, tuple[str, ...]] = {}
        self._loaded: dict[str, tuple[str, ...]] = {}

    def __call__(self, path: str) -> tuple[str, ...]:
        if path not in self._loaded:
            self._loaded[path] = tuple(dict.fromkeys(self._loaded_by(path)))
        return self._loaded[path]

    def _loaded_by(self, path: str) -> Iterator[str]:
        scan = self.codebase.scan(path)
        for name in (*scan.imports, *scan.imports_in_texts):
            found = self.imported(name, path)
            yield from found
            if found and found[-1].endswith("__init__.py"):
                yield from self._reached_through(name, path)
        if IS_TEST.search(path):
            # pytest imports the packages around a test, whether it names them or not.
            around = (f"{path[:index]}/__init__.py" for index, letter in enumerate(path) if letter == "/")
            yield from (each for each in around if each in self.codebase.files and self.codebase.content(each))
        yield from self.started_by(path)
        for entry in self.codebase.shared(declared_entry_points):
            if entry.group in scan.strings or not _READ_ENTRY_POINTS.isdisjoint(scan.imports):
                yield from self.imported(entry.target.partition(":")[0], path)
        if self.enters_by_url(path) or (path.endswith("models.py") and scan.spells("django")):
            yield from self.django_entries
        names_a_script = any(text.endswith(".py") for text in scan.strings)
        runs_files = names_a_script and (may_start_programs(scan) or any(map(scan.spells, _RUN_FILES)))
        for text in scan.strings:
            if not text.endswith(".py"):
                yield from self._named_by(text.replace(":", "."), path, is_computed=scan.loads_by_computed_name)
            elif runs_files:
                steps = [step for step in text[:-3].split("/") if step.strip(".")]
                spellings = (".".join(steps[start:]) for start in range(len(steps)))
                yield from next(filter(None, map(self._by_suffix.get, spellings)), ())
        if scan.loads_by_computed_name and not runs_files and "/" in path and not IS_TEST.search(path):
            # A script such as `clean-up.py` is no module to import, unless its name is spelt, joined or listed.
            takes_any = any(map(scan.spells, _TAKE_ANY_FILE)) or any(text.strip("{}") == "-" for text in scan.texts)
            yield from (each for each in self._beside(path) if takes_any or "-" not in posixpath.basename(each))

    def started_by(self, path: str) -> Iterator[str]:
        """What its commands may run, other than by the path of a script."""
        commands = self.codebase.shared(Commands)
        for name in commands.modules_run_by(path):
            yield from self.imported(name, path)
        for program in commands.other_programs_of(path):
            yield from self.run_by(program, path)
        yield from commands.tests_run_by(path)

    def run_by(self, program: str, caller: str) -> Iterator[str]:
        """The files that the project's configuration of a program names."""
        files, modules = self.codebase.shared(TaskFiles).named_for(program)
        yield from files
        yield from (file for name in modules for file in reversed(self.imported(f"{name}.__main__", caller)))

    def _reached_through(self, package: str, path: str) -> Iterator[str]:
        """The submodules in `import package; package.module.name`."""
        for name in self.codebase.scan(path).dotted.holding(f"{package}."):
            yield from self.imported(name.removesuffix(".*"), path) if name.startswith(f"{package}.") else ()

    def _named_by(self, name: str, path: str, *, is_computed: bool) -> Iterator[str]:
        """A string may name a module, or something up to two steps inside one."""
        steps = name.split(".")
        for count in range(len(steps), max(len(steps) - 3, 0), -1):
            module = ".".join(steps[:count])
            may_be_member = not _FILE_NAME.search(name) and (is_computed or "test" in path)
            is_plausible = count > 1 or len(steps) == 1 or may_be_member
            if module.strip(".") and is_plausible and (found := self.module(module, path)):
                yield from self.imported(f"{module}.__main__", path)
                if is_computed and count == len(steps):
                    yield from (each for package in found for each in self.inside(package))
                return

    def imported(self, name: str, importer: str) -> tuple[str, ...]:
        """The module and the packages above it."""
        return tuple([path for each in _with_packages(name) for path in self.module(each, importer)])

    def module(self, name: str, importer: str) -> tuple[str, ...]:
        """The files that a dotted name may mean."""
        if name.endswith("*"):
            return self._listed_by(self.module(name[:-1] if name[:-1].strip(".") == "" else name[:-2], importer))
        bare = name.lstrip(".")
        if bare != name:
            base = posixpath.normpath(posixpath.join(importer, *[".."] * (len(name) - len(bare)), *bare.split(".")))
            spellings = (f"{base}.py", posixpath.normpath(f"{base}/__init__.py"))
            return tuple(self.codebase.follow(path) for path in spellings if self.codebase.is_file(path))
        if name not in self._files:
            self._files[name] = self._candidates(name)
        found = self._files[name]
        if len(found) < 2 or self.codebase.spells(importer, "sys.path"):
            return found
        # In a repository of several programs, each means its own `config` or `utils`.
        return tuple(path for path in found if importer.startswith(_root_of(path, name))) or found

    def _listed_by(self, packages: Iterable[str]) -> tuple[str, ...]:
        """The submodules that `import *` may load, since `__all__` may name them."""
        listing = (each for each in packages if each.endswith("__init__.py") and self.codebase.spells(each, "__all__"))
        found: list[str] = []
        for package in listing:
            outline = unit.outline if (unit := self.codebase.unit(package)) else ()
            lists = [each for each in outline if "__all__" in each.defines]
            is_computed = any(each.facts.calls or each.facts.variables - {"__all__"} for each in lists)
            children = {each.removeprefix(package.removesuffix("__init__.py")) for each in self.inside(package)}
            stems = {child.partition("/")[0].removesuffix(".py") for child in children} - {"__init__"}
            named = (name for name in stems if is_computed or any(name in each.mentions for each in lists))
            found += (file for name in sorted(named) for file in self.module(f".{name}", package))
        return tuple(found)

    def _candidates(self, name: str) -> tuple[str, ...]:
        aliased = self.codebase.shared(Finder).aliased(name)
        if aliased is not None and aliased.file is not None:
            return (aliased.file,)
        found = self._by_suffix.get(name, [])
        outside = [path for path in found if self._starts_outside_packages(path, name)]
        return tuple(outside if outside or name.partition(".")[0] in sys.stdlib_module_names else found)

    def _starts_outside_packages(self, path: str, name: str) -> bool:
        root = _root_of(path, name)
        return not root or "-" in root.split("/")[-2] or f"{root}__init__.py" not in self.codebase.files

    def enters_by_url(self, path: str) -> bool:
        """Whether it may be a test or a server of a Django site, which name views and commands in strings only."""
        if not self.django_entries:
            return False
        scan = self.codebase.scan(path)
        is_served = any(name.startswith(_SERVE_DJANGO) for name in scan.imports)
        return is_served or ("test" in path and (scan.speaks_of("client") or scan.names.has_any(_ENTER_A_SITE)))

    @cached_property
    def django_entries(self) -> list[str]:
        found = (path for path in self.codebase.sources("python") if _DJANGO_ENTRY.search(path))
        return [path for path in found if self.codebase.spells(path, "django")]

    def inside(self, module: str) -> list[str]:
        """The files below a package. Any other module has none."""
        return self._beside(module) if module.endswith("__init__.py") else []

    def _beside(self, path: str) -> list[str]:
        directory = path.rpartition("/")[0]
        inside = (
            each for each in self.codebase.sources("python") if each.startswith(f"{directory}/" if directory else "")
        )
        return [each for each in inside if not IS_TEST.search(each)]

    @cached_property
    def _by_suffix(self) -> dict[str, list[str]]:
        return self.codebase.shared(files_by_dotted_name)


@cache
def _with_packages(name: str) -> tuple[str, ...]:
    ends = [index for index, letter in enumerate(name) if letter == "." and name[:index].strip(".")]
    return (*(name[:end] for end in ends), name)


def _root_of(path: str, name: str) -> str:
    """The directory from which the name leads to the file, with a slash at its end."""
    return "".join(f"{step}/" for step in path.removesuffix("/__init__.py").split("/")[: -len(name.split("."))])
