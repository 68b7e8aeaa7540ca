"""What pytest's plugins put into the environment before any conftest loads."""

from __future__ import annotations

import re
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.values import MISSING, Const, Origin, Value
from chroma_lint.project.data_files import read_dotenv
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.config import Config
from chroma_lint.system import machine
from chroma_lint.system.process import Process


def prepare_environment(process: Process, config: Config) -> None:
    _set(process, "PYTEST_VERSION", Const("9.0.0"))
    if settings_module := config.arguments("--ds") or config.words("DJANGO_SETTINGS_MODULE"):
        _set(process, "DJANGO_SETTINGS_MODULE", Const(settings_module[0]))
    table = dict(config.environment)
    files = table.pop("env_files", None) or [*config.words("env_files"), *config.arguments("--envfile")]
    keeps = bool(table.pop("env_files_skip_if_set", False)) or config.is_on("env_files_skip_if_set")
    for name in files if isinstance(files, list) else ():
        _load_file(process, config.within(str(name)), keeps=keeps)
    for name, entry in (table or dict(map(_parse_line, config.lines("env")))).items():
        _apply(process, config, name, entry if isinstance(entry, dict) else {"value": entry})
    if config.isolates:
        for flag in process.flags:
            _set(
                process, flag, Const(str(config.options.get("chroma_flag_value", process.circumstances.flag or "true")))
            )
        process.codebase.shared(PythonPlugin).note_isolation(process)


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


def _apply(process: Process, config: Config, name: str, entry: dict[str, Any]) -> None:
    text = str(entry.get("value", ""))
    content = process.codebase.content(config.path).decode(errors="replace")
    origin = Origin(config.path, content.count("\n", 0, max(content.find(name), 0)) + 1, f"{name} in {config.path}")
    value: Value = Const(text, origin)
    if entry.get("transform"):
        pieces = enumerate(re.split(r"\{(\w+)\}", text))
        parts = [process.variable(Const(p), Const("")) if index % 2 else Const(p, origin) for index, p in pieces]
        value = strings.concatenate(process.it, parts)
    _set(process, name, MISSING if entry.get("unset") else value, keeps=bool(entry.get("skip_if_set")))


def _load_file(process: Process, path: str, *, keeps: bool) -> None:
    if path not in process.codebase.files:
        return
    try:
        entries = read_dotenv(process.codebase.content(path))
    except Unreadable as error:
        process.codebase.unreadable[path] = error
        return
    for name, text in entries.items():
        if text is not None:
            _set(process, name, Const(text, Origin(path, 1, f"the file {machine.describe(path)}")), keeps=keeps)


def _set(process: Process, name: str, value: Value, *, keeps: bool = False) -> None:
    process.environment.put(process.it, Const(name), process.variable(Const(name), value) if keeps else value)
