"""Code that looks like tests or their set-up, and that no known runner claims or rules out. It may run."""

from __future__ import annotations

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.values import Cause
from chroma_lint.project.data_files import read_ini, read_toml
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.reach import SITES
from chroma_lint.proof.records import SET_UP
from chroma_lint.proof.run import Run
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.syntax_trees import strings_in, syntax_tree
from chroma_lint.python.index.texts import Texts
from chroma_lint.python.runners.config import parents
from chroma_lint.python.runners.doctests import Doctest, doctests_in
from chroma_lint.python.runners.layout import has_test_definitions, is_among_examples, is_in_test_directory
from chroma_lint.python.syntax.loose_code import imports_in
from chroma_lint.results import Place, Step

_OTHER_RUNNERS = frozenset(
    {"atheris", "behave", "getgauge", "lettuce", "locust", "mamba", "nose", "nose2", "radish", "robot", "ward"}
)
_DOCTEST_RUNNERS = frozenset({"doctest", "sybil", "xdoctest"})
_TASK_FILES = ("Makefile", "justfile", "noxfile.py", "tox.ini", ".gitlab-ci.yml")
_DOCUMENTS = (".py", ".rst", ".md", ".txt")
_MAKES_A_MODULE = re.compile(r"\.(pyx|ipynb|py\.(example|sample|template|dist|in))$")
_TEST_TASK = re.compile(r"(pre|post)?[-_]?tests?([-_:].*)?")
_WORD = re.compile(r"[\w./-]+")
_REMEDY = "Name it in the tests setting if pytest can run it, or in exclude if it never runs with the tests."


@dataclass(frozen=True)
class Unclaimed:
    path: str
    why: str
    """It completes "PATH may run: "."""
    is_test_code: bool = True
    imports: tuple[str, ...] = ()
    names: frozenset[str] | None = None
    """Where only parts of the file may run: the names in them, with the files that they load in `imports`."""
    examples: tuple[Doctest, ...] = ()
    is_left_out: bool = False
    """It is no file of the project, so only its imports and names stand for it."""


def note_unclaimed(run: Run, code: Unclaimed) -> None:
    """Leaves open every site that the code may reach."""
    reach = run.reach
    targets = reach.at(code.path) if code.names is None else 0
    targets |= reach.with_loads(
        reach.on_loads(code.imports if code.is_left_out else (code.path, *code.imports))
    ).targets
    for example in code.examples:
        targets |= reach.between(code.path, example.line, example.last_line)
    for name in code.names or ():
        targets |= reach.named(name)
    if targets & SITES:
        with run.recording(SET_UP, targets) as draft:
            _note_gap(Driver(run), code, targets & SITES)
        run.keep(draft)


def _note_gap(driver: Driver, code: Unclaimed, targets: int) -> None:
    place = Place(code.path, 1)
    cause = Cause(f"{code.path} may run: {code.why}", place, _REMEDY)
    driver.step(code.path, (Step(place, code.why),), 0, lambda: driver.it.note_gap(cause, targets), is_whole=False)


def of_other_runners(codebase: Codebase) -> Iterator[Unclaimed]:
    """The tests of runners that have no model."""
    features = {posixpath.dirname(path) for path in codebase.files if path.endswith(".feature")}
    features.update(parent for directory in tuple(features) for parent in parents(directory) if parent)
    for path in codebase.sources("python"):
        directory, name = posixpath.split(path)
        is_step = any(posixpath.join(each, "steps") in parents(path) for each in features)
        if is_step or (name == "environment.py" and posixpath.join(directory, "steps") in codebase.listing):
            if is_step or directory in features:
                yield Unclaimed(path, "it belongs to the steps of a feature file")
        elif _imported(codebase, path, ["pytest_bdd"]):
            yield from _steps(codebase, path)
        elif not is_among_examples(path) and (runners := _imported(codebase, path, _OTHER_RUNNERS)):
            yield Unclaimed(path, f"it is written for {runners[0]}, which chroma-lint has no model of")
    for path in codebase.project.files:
        if path.endswith((".robot", ".resource")):
            lines = (line.split() for line in codebase.content(path).decode(errors="replace").splitlines())
            named = [words[1] for words in lines if len(words) > 1 and words[0] in ("Library", "Variables")]
            for library in (file for name in named for file in _files_named(codebase, name, path, is_module=True)):
                yield Unclaimed(library, f"{path} takes its keywords from it", is_in_test_directory(library))


def _steps(codebase: Codebase, path: str) -> Iterator[Unclaimed]:
    """Feature files aren't read, so any step of pytest-bdd may run, with the fixtures that it asks for."""
    functions = (node for node in ast.walk(syntax_tree(codebase, path)) if isinstance(node, ast.FunctionDef))
    steps = [node for node in functions if any(map(_declares_step, node.decorator_list))]
    names = {name for step in steps for name in (step.name, *(each.arg for each in step.args.args))}
    if steps:
        yield Unclaimed(path, "it holds steps of pytest-bdd", names=frozenset(names))


def _declares_step(decorator: ast.expr) -> bool:
    callee = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(callee, "id", getattr(callee, "attr", "")) in ("given", "when", "then", "step")


def looking_like_tests(codebase: Codebase, paths: Collection[str]) -> Iterator[Unclaimed]:
    """Those of the files, none of which a known runner collects."""
    benchmarks = {posixpath.dirname(path) for path in codebase.files if path.endswith("asv.conf.json")}
    for path in paths:
        name = posixpath.basename(path)
        if is_among_examples(path) or name in ("conftest.py", "__init__.py"):
            continue
        if is_in_test_directory(path):
            yield Unclaimed(path, "it lies among the tests, but no test imports it and no known runner collects it")
        elif any(posixpath.join(each, "benchmarks") in parents(path) for each in benchmarks):
            yield Unclaimed(path, "it is one of asv's benchmarks")
        elif _defines_tests(codebase, path):
            yield Unclaimed(path, "it defines tests that no known runner collects")


def _defines_tests(codebase: Codebase, path: str) -> bool:
    words = posixpath.basename(path).removesuffix(".py").lower().split("_")
    is_named_so = not {"test", "tests", "spec", "check", "smoke", "bench", "benchmark"}.isdisjoint(words)
    is_suspect = is_named_so or words[0].startswith("test") or _imported(codebase, path, ("pytest", "unittest"))
    return bool(is_suspect) and has_test_definitions(codebase, path)


def named_by_configuration(codebase: Codebase) -> Iterator[Unclaimed]:
    """The scripts that tox, nox and the test tasks of pyproject.toml start, and Django's own runner."""
    for path in codebase.project.files:
        for line in _test_commands(codebase, path):
            words = _WORD.findall(re.sub(r"\{\w+\}/?", "", line))
            for before, word in zip(["", *words], words, strict=False):
                is_module = before == "-m" and "pytest" not in words[: words.index(word)]
                for script in _files_named(codebase, word, path, is_module=is_module):
                    yield Unclaimed(script, f"{path} starts it with the tests", is_test_code=False)
    for path in codebase.sources("python"):
        for statement in syntax_tree(codebase, path).body if codebase.spells(path, "TEST_RUNNER") else ():
            if any(getattr(target, "id", "") == "TEST_RUNNER" for target in getattr(statement, "targets", ())):
                for name in strings_in(statement):
                    for runner in codebase.shared(PythonLoads).module(name.rpartition(".")[0], path):
                        yield Unclaimed(runner, f"{path} names it as Django's TEST_RUNNER")


def _test_commands(codebase: Codebase, path: str) -> list[str]:
    name = posixpath.basename(path)
    with suppress(Unreadable):
        if name == "tox.ini":
            environments = read_ini(codebase.content(path)).items()
            options = (options for title, options in environments if _is_test_environment(title))
            return [text for each in options for key, text in each.items() if key.startswith("commands")]
        if name == "pyproject.toml":
            return list(_test_tasks(read_toml(codebase.content(path)).get("tool"), is_task_table=False))
    if name == "noxfile.py":
        sessions = (
            each for each in syntax_tree(codebase, path).body if _TEST_TASK.fullmatch(getattr(each, "name", ""))
        )
        return [" ".join(strings_in(session)) for session in sessions]
    return []


def _is_test_environment(title: str) -> bool:
    section, _, name = title.partition(":")
    return section == "testenv" and (not name or name.startswith("py") or "test" in name)


def _test_tasks(table: Any, *, is_task_table: bool) -> Iterator[str]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if (is_task_table and _TEST_TASK.fullmatch(key)) or key == "env_run_base":
            yield str(value)
        else:
            yield from _test_tasks(value, is_task_table=key in ("scripts", "tasks"))


def _files_named(codebase: Codebase, word: str, by: str, *, is_module: bool) -> tuple[str, ...]:
    if word.endswith(".py"):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(by), word.removeprefix("${CURDIR}/")))
        return (path,) if path in codebase.files and posixpath.basename(path) not in ("manage.py", "setup.py") else ()
    return codebase.shared(PythonLoads).imported(f"{word}.__main__", by) if is_module else ()


def imported_without_source(codebase: Codebase, loaded: Callable[[], Collection[str]]) -> Iterator[Unclaimed]:
    """The modules that Cython, an importer of notebooks or a copy of a template makes of other files."""
    loads, texts = codebase.shared(PythonLoads), codebase.shared(Texts)
    for path in filter(_MAKES_A_MODULE.search, codebase.project.files):
        name = posixpath.basename(path).partition(".")[0]
        if codebase.is_file(posixpath.join(posixpath.dirname(path), f"{name}.py")):
            continue
        naming = (each for each in sorted(loaded()) if codebase.spells(each, name))
        importers = (
            each for each in naming if any(_may_mean(spelt, path, each, loads) for spelt in codebase.scan(each).imports)
        )
        if (importer := next(importers, None)) is not None:
            code = texts.code_in(path)
            files = (file for spelt in imports_in(code) for file in loads.imported(spelt, path))
            words, whole = frozenset(re.findall(r"\w+", code)), (Doctest("", 1, code),)
            yield Unclaimed(path, f"{importer} imports it", False, tuple(dict.fromkeys(files)), words, whole)


def _may_mean(spelt: str, path: str, importer: str, loads: PythonLoads) -> bool:
    module = _MAKES_A_MODULE.sub("", path).replace("/", ".")
    is_other = not spelt.strip(".") or spelt in sys.stdlib_module_names or loads.module(spelt, importer)
    is_importable = not path.endswith(".ipynb") or loads.codebase.spells_any(
        importer, ("ipynb", "importnb", "nbimporter")
    )
    return not is_other and is_importable and f".{module}".endswith(f".{spelt.lstrip('.')}")


def doctest_runner(codebase: Codebase, test_code: Collection[str]) -> str | None:
    """A file that runs doctests in a way that isn't followed."""
    for path in codebase.project.files:
        is_task_file = posixpath.basename(path) in _TASK_FILES or path.startswith(".github/workflows/")
        if is_task_file and codebase.spells(path, "doctest"):
            return path
    return next((path for path in test_code if _imported(codebase, path, _DOCTEST_RUNNERS)), None)


def documents(codebase: Codebase) -> list[str]:
    return [path for path in codebase.project.files if path.endswith(_DOCUMENTS)]


def with_examples(
    codebase: Codebase, paths: Collection[str], why: str, read: Callable[[Codebase, str], list[Doctest]] = doctests_in
) -> Iterator[Unclaimed]:
    loads = codebase.shared(PythonLoads)
    for path in paths:
        if doctests := read(codebase, path):
            imports = [file for each in doctests for name in each.imports for file in loads.imported(name, path)]
            names = frozenset(name for each in doctests for name in each.names)
            yield Unclaimed(path, why, False, tuple(dict.fromkeys(imports)), names, tuple(doctests))


def _imported(codebase: Codebase, path: str, packages: Collection[str]) -> list[str]:
    """Those of the libraries that a file imports."""
    names = dict.fromkeys(name.partition(".")[0] for name in codebase.scan(path).imports)
    return [name for name in names if name in packages and not codebase.shared(PythonLoads).module(name, path)]
