"""What pytest and its plugins put into the environment before any conftest loads."""

from __future__ import annotations

import posixpath
import re
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.values import MISSING, TRUE, Const, Origin, Value, boolean
from chroma_lint.project.data_files import read_toml
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.config import Config, parents
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.semantics.language import Python
from chroma_lint.system import machine
from chroma_lint.system.process import Process

_DJANGO_SETTINGS = "DJANGO_SETTINGS_MODULE"
_TABLE = "pytest_env"
_TABLE_SETTINGS = ("env_files", "env_files_skip_if_set", "merge_nested")


def prepare_environment(py: Python, config: Config) -> None:
    process = py.process
    _set(process, "PYTEST_VERSION", Const("9.0.0"))
    # Both plugins have an `env_files` option, and read it differently.
    declared = process.codebase.shared(Finder).dependencies
    has_dotenv = "pytest_dotenv" in declared or "env_override_existing_values" in config.options
    if has_dotenv and config.allows_plugin("dotenv"):
        _run_pytest_dotenv(py, config)
    if config.allows_plugin("env"):
        _run_pytest_env(py, config, loads_files=not has_dotenv)
    is_set = process.environment.peek(_DJANGO_SETTINGS) is not MISSING
    if given := config.arguments("--ds") or ([] if is_set else config.words(_DJANGO_SETTINGS)):
        _set(process, _DJANGO_SETTINGS, Const(given[0]))
    if config.isolates:
        word = str(config.options.get("chroma_flag_value", process.circumstances.flag or "true"))
        for flag in process.flags:
            _set(process, flag, Const(word))
        process.codebase.shared(PythonPlugin).note_isolation(process)


def _run_pytest_dotenv(py: Python, config: Config) -> None:
    for name in config.lines("env_files") if "env_files" in config.options else [".env"]:
        path = py.it.apply(py.library.value("dotenv.find_dotenv"), Const(name), usecwd=TRUE)
        _load_file(py, path, overrides=config.is_on("env_override_existing_values"))
    for name in config.arguments("--envfile"):
        _load_file(py, Const(name), overrides=True)


def _run_pytest_env(py: Python, config: Config, *, loads_files: bool) -> None:
    process = py.process
    path, table = _nearest_table(process.codebase, config)
    if loads_files:
        _load_env_files(py, config, table)
    entries = [(name, entry) for name, entry in table.items() if name not in _TABLE_SETTINGS]
    for name, entry in entries if path else map(_parse_line, config.lines("env")):
        _apply(process, path or config.path, name, entry if isinstance(entry, dict) else {"value": entry})


def _load_env_files(py: Python, config: Config, table: dict[str, Any]) -> None:
    listed = table.get("env_files")
    names = [str(name) for name in listed] if isinstance(listed, list) else config.lines("env_files")
    for given in config.arguments("--envfile")[-1:]:
        names = [*names, given[1:]] if given.startswith("+") else [given]
    keeps = table.get("env_files_skip_if_set", config.is_on("env_files_skip_if_set"))
    # Even where the variables that were set are kept, a later file overrides an earlier one.
    for name in reversed(names) if keeps else names:
        _load_file(py, Const(machine.absolute(config.within(name))), overrides=not keeps)


def _nearest_table(codebase: Codebase, config: Config) -> tuple[str, dict[str, Any]]:
    """pytest-env's own table and its file, which need not be the one that configures pytest."""
    for directory in parents(posixpath.join(config.directory, "pytest.toml")):
        for name in ("pytest.toml", ".pytest.toml", "pyproject.toml"):
            path = posixpath.join(directory, name)
            if path in codebase.files and codebase.spells(path, _TABLE):
                try:
                    document = read_toml(codebase.content(path))
                except Unreadable as error:
                    codebase.unreadable[path] = error
                    continue
                holder = document.get("tool") if name == "pyproject.toml" else document
                if isinstance(holder, dict) and isinstance(holder.get(_TABLE), dict):
                    return path, holder[_TABLE]
    return "", {}


def _parse_line(line: str) -> tuple[str, dict[str, Any]]:
    left, _, value = line.partition("=")
    *prefixes, name = (part.strip() for part in left.split(":"))
    letters = {prefix.upper() for prefix in prefixes}
    return name, {
        "value": value.strip(),
        "transform": "R" not in letters,
        "skip_if_set": "D" in letters,
        "unset": "U" in letters,
    }


def _apply(process: Process, path: str, name: str, entry: dict[str, Any]) -> None:
    text = str(entry.get("value", ""))
    content = process.codebase.content(path).decode(errors="replace")
    origin = Origin(path, content.count("\n", 0, max(content.find(name), 0)) + 1, f"{name} in {path}")
    value: Value = Const(text, origin)
    if entry.get("transform"):
        pieces = enumerate(re.split(r"\{(\w+)\}", text))
        parts = [process.variable(Const(p), Const("")) if index % 2 else Const(p, origin) for index, p in pieces]
        value = strings.concatenate(process.it, parts)
    _set(process, name, MISSING if entry.get("unset") else value, keeps=bool(entry.get("skip_if_set")))


def _load_file(py: Python, path: Value, *, overrides: bool) -> None:
    py.it.apply(py.library.value("dotenv.load_dotenv"), path, override=boolean(overrides))


def _set(process: Process, name: str, value: Value, *, keeps: bool = False) -> None:
    process.environment.put(process.it, Const(name), process.variable(Const(name), value) if keeps else value)
