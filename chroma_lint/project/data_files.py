"""Readers for configuration and data files. Each takes a file's bytes and raises `Unreadable`."""

from __future__ import annotations

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from chroma_lint.project.unreadable import Unreadable


def read_text(data: bytes) -> str:
    """Text with `\\n` line ends. A stray byte, such as a Latin-1 accent in a comment, costs only itself."""
    if b"\0" in data:
        raise Unreadable("it holds null bytes; save it as UTF-8")
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", errors="replace").read()


def read_toml(data: bytes) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    with _parsing("TOML", ValueError):
        return tomllib.loads(read_text(data))


def read_json(data: bytes) -> Any:
    with _parsing("JSON", ValueError):
        return json.loads(read_text(data))


def read_jsonc(data: bytes) -> Any:
    """JSON with comments and trailing commas, as in tsconfig.json."""
    try:
        return read_json(data)
    except Unreadable:
        import json5  # Far slower, so it comes second.

        with _parsing("JSON", ValueError):
            return json5.loads(read_text(data))


def read_yaml(data: bytes) -> Any:
    import yaml

    # Not libyaml's loader, which overflows the C stack on deep nesting. A bad scalar under a
    # tag such as `!!bool` or `!!timestamp` escapes PyYAML as a plain lookup or attribute error.
    with _parsing("YAML", yaml.YAMLError, ValueError, LookupError, AttributeError, OverflowError):
        return yaml.safe_load(read_text(data))


def read_ini(data: bytes, *, fold_case: bool = False) -> dict[str, dict[str, str]]:
    """Sections of keys, without interpolation. `DEFAULT` is a section like any other."""
    import configparser

    class Parser(configparser.RawConfigParser):
        def optionxform(self, optionstr: str) -> str:
            return optionstr.lower() if fold_case else optionstr

    parser = Parser(strict=False, default_section="\0")
    with _parsing("INI", configparser.Error):
        parser.read_string(read_text(data), "the file")
    return {section: dict(parser.items(section)) for section in parser.sections()}


def read_dotenv(data: bytes) -> dict[str, str | None]:
    """Variables in file order, with `${NAME}` left as written. A name without `=` has no value.

    A line that makes no sense is skipped, as python-dotenv and Node's dotenv skip it.
    """
    from dotenv.parser import parse_stream

    return {entry.key: entry.value for entry in parse_stream(io.StringIO(read_text(data))) if entry.key is not None}


@contextmanager
def _parsing(language: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Unreadable(f"its {language} is nested too deeply") from None
    except errors as error:
        detail = " ".join(str(error).split())
        lines = re.findall(r"(?:\bline:? |<string>:)(\d+)", detail)
        raise Unreadable(f"invalid {language}: {detail}", int(lines[-1]) if lines else 1) from error
