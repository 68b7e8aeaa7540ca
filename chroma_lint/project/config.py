"""Reads a directory's settings from pyproject.toml or chroma-lint.toml."""

from __future__ import annotations

import os
import re
from pathlib import Path

from chroma_lint.project.constructors import Constructor, StoreRule
from chroma_lint.project.data_files import read_toml
from chroma_lint.project.disk import read_file
from chroma_lint.project.settings import Settings
from chroma_lint.project.tables import CannotCheck, Shorthands, convert, from_table
from chroma_lint.project.unreadable import Unreadable

OWN_FILE = "chroma-lint.toml"
PYPROJECT = "pyproject.toml"

_OUR_NAME = re.compile(r"chroma[-_]?lint", re.IGNORECASE)
_OUR_HEADER = re.compile(rb"\[\s*tool\s*\.\s*[\"']?chroma[-_]?lint", re.IGNORECASE)


def settings_file(directory: Path) -> Path | None:
    """The file that makes the directory a project of its own. Its settings may still be wrong."""
    if os.path.lexists(directory / OWN_FILE):
        return directory / OWN_FILE
    return directory / PYPROJECT if _has_our_table(directory / PYPROJECT) else None


def load_settings(directory: Path) -> Settings:
    file = settings_file(directory)
    if file is None:
        if os.path.isfile(directory / PYPROJECT):
            _read(directory / PYPROJECT)  # One that can't be read may hold settings.
        return Settings()
    source = shown(file)
    if file.name == OWN_FILE and _has_our_table(directory / PYPROJECT):
        raise CannotCheck(f"{source}: {PYPROJECT} beside it has a [tool.chroma-lint] too. Keep one of the two.")
    try:
        document = read_toml(_read(file))
    except Unreadable as error:
        raise CannotCheck(f"{source}:{error.line}: {error.reason}") from error
    names = _our_tables(document)
    if misspelt := [name for name in names if name != "chroma-lint"]:
        raise CannotCheck(f"{source}: unknown table `tool.{misspelt[0]}`. Did you mean `tool.chroma-lint`?")
    if file.name == OWN_FILE and not (names and len(document) == 1):
        return _settings(document, source, "")
    return _settings(document["tool"]["chroma-lint"], source, "tool.chroma-lint")


def parse_constructors(tables: object, source_name: str) -> tuple[Constructor, ...]:
    """Reads a list in the form of the `constructors` setting."""
    found: tuple[Constructor, ...] = convert(tuple[Constructor, ...], tables, source_name, "constructors", _SHORTHANDS)
    return found


def shown(path: Path) -> str:
    """The path as the user would type it: relative to the working directory, with forward slashes."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return path.as_posix()


def _settings(table: object, source: str, key: str) -> Settings:
    settings = from_table(Settings, table, source, key, _SHORTHANDS)
    if not settings.flags or not all(settings.flags):
        raise CannotCheck(f'{source}: `flags` needs at least one name and no empty one, as in ["UNIT_TEST_MODE"].')
    return settings


def _read(file: Path) -> bytes:
    try:
        return read_file(file)
    except Unreadable as error:
        raise CannotCheck(f"{shown(file)}: can't read the settings: {error.reason}") from error


def _has_our_table(pyproject: Path) -> bool:
    try:
        data = read_file(pyproject)
    except Unreadable:
        return False
    data = data.replace(b"\0", b"")  # So that our table in a UTF-16 file gets an error, not silence.
    if b"chroma" not in data.lower():
        return False
    try:
        return bool(_our_tables(read_toml(data)))
    except Unreadable:
        return bool(_OUR_HEADER.search(data))


def _our_tables(document: dict[str, object]) -> list[str]:
    tools = document.get("tool")
    return [name for name in tools if _OUR_NAME.fullmatch(name)] if isinstance(tools, dict) else []


def _full_constructor(value: object) -> object:
    if isinstance(value, str):
        return {"names": [value], "tenant": "tenant", "database": "database"}
    if not isinstance(value, dict):
        return value
    table = dict(value)
    for one, many in (("name", "names"), ("store", "stores")):
        if one in table and many not in table:
            table[many] = [table.pop(one)]
    return table


def _full_store(value: object) -> object:
    if isinstance(value, dict) and isinstance(value.get("when"), str):
        return {**value, "when": [value["when"]]}
    return {"kind": value} if isinstance(value, str) else value


_SHORTHANDS: Shorthands = {Constructor: _full_constructor, StoreRule: _full_store}
