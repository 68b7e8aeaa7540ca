"""pytest's configuration files."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.data_files import read_ini, read_toml
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.loader_calls import module_of_filter

CONFIG_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
MANAGE = "manage.py"
Runner = Literal["pytest", "unittest", "django"]
_DEFAULTS = {
    "python_files": ["test_*.py", "*_test.py"],
    "python_classes": ["Test"],
    "python_functions": ["test"],
    "norecursedirs": ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"],
}
_SWITCH = re.compile(r"-[qvsxl]+|-[rpWkmno].+|--(strict|no|disable|doctest-modules|pyargs|verbose|quiet)[\w-]*|--.*=.*")
"""Options that certainly don't take the next word as their value."""
_ISOLATING_OPTIONS = ("--chroma-isolate", "--chroma-real", "--chroma-record")


@dataclass(frozen=True)
class Config:
    directory: str
    path: str = ""
    """Empty where there is no configuration."""
    options: dict[str, Any] = field(default_factory=dict)
    runner: Runner = "pytest"
    doctest_modules: frozenset[str] = frozenset()
    """The modules that are collected only for the examples in their docstrings."""

    def words(self, name: str) -> list[str]:
        value = self.options.get(name, _DEFAULTS.get(name, []))
        if isinstance(value, list):
            return [str(each) for each in value]
        try:
            return shlex.split(str(value))
        except ValueError:
            return str(value).split()

    def lines(self, name: str) -> list[str]:
        value = self.options.get(name, [])
        found = value if isinstance(value, list) else str(value).splitlines()
        return [text for line in found if (text := str(line).strip())]

    def is_on(self, name: str) -> bool:
        return str(self.options.get(name, "")).lower() in ("true", "1", "yes", "on")

    def paths(self, name: str) -> list[str]:
        return [self.within(word) for word in self.words(name)]

    def within(self, path: str) -> str:
        """A path relative to the configuration, as one relative to the project."""
        found = posixpath.normpath(posixpath.join(self.directory, path))
        return "" if found == "." else found

    def arguments(self, option: str) -> list[str]:
        """The values that `addopts` gives an option."""
        words, found = self.words("addopts"), []
        for word, following in zip(words, [*words[1:], ""], strict=False):
            if word == option:
                found.append(following)
            elif word.startswith(f"{option}=" if option.startswith("--") else option):
                found.append(word[len(option) :].removeprefix("="))
        return found

    def has_option(self, option: str) -> bool:
        return option in self.words("addopts")

    @property
    def operands(self) -> list[str]:
        """The tests that `addopts` names, or else `testpaths`."""
        words = self.words("addopts")
        pairs = zip(["", *words], words, strict=False)
        named = [word for before, word in pairs if word[:1] != "-" and (before[:1] != "-" or _SWITCH.fullmatch(before))]
        return [word.partition("::")[0] for word in named] or self.words("testpaths")

    @property
    def modules_of_warnings(self) -> list[str]:
        """Those that pytest imports for the categories in its filters."""
        return list(filter(None, map(module_of_filter, (*self.lines("filterwarnings"), *self.arguments("-W")))))

    def allows_plugin(self, name: str) -> bool:
        return f"no:{name}" not in self.arguments("-p")

    @property
    def given_options(self) -> dict[str, str]:
        """Each option in `addopts`, with the word that may be its value."""
        words = self.words("addopts")
        pairs = zip(words, [*words[1:], ""], strict=False)
        return {word.partition("=")[0]: word.partition("=")[2] or after for word, after in pairs if word[:1] == "-"}

    @property
    def isolates(self) -> bool:
        """Whether chroma-lint's own plugin is switched on."""
        return self.is_on("chroma_isolate") or any(
            word.startswith(_ISOLATING_OPTIONS) for word in self.words("addopts")
        )


def read_config(codebase: Codebase, directory: str) -> Config | None:
    """The first file in the directory that configures pytest. One that doesn't parse is noted as unreadable."""
    for name in CONFIG_FILES:
        path = posixpath.join(directory, name)
        if path in codebase.files and (name.lstrip(".").startswith("pytest") or b"pytest" in codebase.content(path)):
            try:
                options = _options(name, codebase.content(path))
            except Unreadable as error:
                codebase.unreadable[path] = error
                continue
            if isinstance(options, dict):
                config = Config(directory, path, options)
                overrides = (word.partition("=") for o in ("-o", "--override-ini") for word in config.arguments(o))
                return replace(config, options={**options, **{name: value for name, _, value in overrides}})
    return None


def _options(name: str, content: bytes) -> object:
    if not name.endswith(".toml"):
        section = read_ini(content).get("tool:pytest" if name == "setup.cfg" else "pytest")
        return section if section is not None or "pytest" not in name else {}
    document = read_toml(content)
    if name != "pyproject.toml":
        return document.get("pytest", {})
    tools = document.get("tool")
    table = tools.get("pytest") if isinstance(tools, dict) else None
    return table.get("ini_options", table) if isinstance(table, dict) else None


def parents(path: str) -> Iterator[str]:
    """The directories around a path, innermost first. The root is the empty string."""
    while path:
        path = path.rpartition("/")[0]
        yield path
