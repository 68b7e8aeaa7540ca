"""Which configuration of pytest a file falls under, and whether a plain run gets to it."""

from __future__ import annotations

from fnmatch import fnmatchcase

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.runners.config import CONFIG_FILES, Config, parents, read_config


class Walk:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._configs: dict[str, Config | None] = {}
        self._start_paths: dict[str, list[str]] = {}

    def config_for(self, path: str) -> Config:
        for directory in parents(path):
            if directory not in self._configs:
                has_file = any(name in CONFIG_FILES for name in self.codebase.listing.get(directory, ()))
                self._configs[directory] = read_config(self.codebase, directory) if has_file else None
            if (config := self._configs[directory]) is not None:
                return config
        packaged = (d for d in parents(path) if {"pyproject.toml", "setup.py"}.intersection(self.codebase.listing[d]))
        return Config(next(packaged, ""))

    def is_named_as_test(self, config: Config, path: str) -> bool:
        return any(matches(path, pattern) for pattern in config.words("python_files"))

    def is_walked(self, config: Config, path: str) -> bool:
        """Whether a plain `pytest` gets to the file."""
        ignored = [config.within(each) for each in config.arguments("--ignore")]
        globs = [config.within(each) for each in config.arguments("--ignore-glob")]
        if any(f"{path}/".startswith(f"{each}/") for each in ignored) or any(fnmatchcase(path, glob) for glob in globs):
            return False
        for start in self.starts(config):
            if not start or f"{path}/".startswith(f"{start}/"):
                entered = [directory for directory in parents(path) if len(directory) > len(start)]
                if not any(matches(d, pattern) for d in entered for pattern in config.words("norecursedirs")):
                    return True
        return False

    def starts(self, config: Config) -> list[str]:
        if config.directory not in self._start_paths:
            found = [path for operand in config.operands for path in self._paths_named(config, operand)]
            self._start_paths[config.directory] = found or [config.directory]
        return self._start_paths[config.directory]

    def _paths_named(self, config: Config, operand: str) -> list[str]:
        codebase, pattern = self.codebase, config.within(operand)
        if any(letter in pattern for letter in "*?["):
            spellings = (pattern, pattern.replace("**/", ""))
            depth = None if "**" in pattern else pattern.count("/")
            paths = (path for path in (*codebase.listing, *codebase.project.files) if depth in (None, path.count("/")))
            return sorted(path for path in paths if any(fnmatchcase(path, spelling) for spelling in spellings))
        if codebase.is_directory(pattern) or codebase.is_file(pattern):
            return [codebase.follow(pattern)]
        modules = codebase.shared(PythonLoads).module(operand, config.path) if config.has_option("--pyargs") else ()
        return [path.removesuffix("/__init__.py") for path in modules]


def matches(path: str, pattern: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(path.rpartition("/")[2], pattern)
