"""What package.json and tsconfig.json say about imports."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.data_files import read_jsonc
from chroma_lint.project.unreadable import Unreadable

_DEPENDENCY_KEYS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_LOCAL_VERSIONS = ("workspace:", "file:", "link:", "portal:", "*")
_FOREIGN_CONDITIONS = frozenset({"types", "browser", "react-native", "deno", "worker"})


def inside(directory: str, path: str) -> str:
    """A path that is relative to a directory, as one relative to the project. The root is the empty string."""
    joined = posixpath.normpath(posixpath.join(directory, path))
    return "" if joined == "." else joined


def directories_above(path: str) -> Iterator[str]:
    """From a file's own directory up to the root."""
    while path:
        path = posixpath.dirname(path).lstrip("/")
        yield path


def table_at(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def texts(data: object) -> list[str]:
    """A string, or the strings of a list."""
    return [each for each in (data if isinstance(data, list) else [data]) if isinstance(each, str)]


def match_pattern(patterns: Mapping[str, Any], name: str) -> tuple[Any, str] | None:
    """The entry whose key matches best, and what the key's `*` stands for."""
    if name in patterns:
        return patterns[name], ""
    for key in sorted(patterns, key=lambda key: -key.find("*")):
        start, star, end = key.partition("*")
        if star and name.startswith(start) and name[len(start) :].endswith(end):
            return patterns[key], name[len(start) : len(name) - len(end)]
    return None


def published_name(specifier: str) -> str:
    """`pkg/sub` for `npm:pkg@3/sub` and `https://esm.sh/pkg@3/sub`."""
    bare = re.sub(r"^(npm:/?|jsr:|https://(esm\.sh|esm\.run|cdn\.skypack\.dev|cdn\.jsdelivr\.net/npm)/)", "", specifier)
    return re.sub(r"(?<=\w)@[^/]*|/\+esm$", "", bare) if bare != specifier else specifier


@dataclass(frozen=True)
class Package:
    directory: str
    data: dict[str, Any]

    @cached_property
    def dependencies(self) -> dict[str, str]:
        return {name: str(version) for key in _DEPENDENCY_KEYS for name, version in table_at(self.data, key).items()}

    @cached_property
    def renamed(self) -> dict[str, str]:
        """The real name of each dependency that is declared as `"name": "npm:real@1"`."""
        versions = self.dependencies.items()
        return {name: published_name(version) for name, version in versions if version.startswith("npm:")}

    @property
    def commands(self) -> dict[str, str]:
        """The file behind each command that it installs."""
        given = self.data.get("bin")
        named = {str(self.data.get("name")).rpartition("/")[2]: given} if isinstance(given, str) else table_at(given)
        return {name: inside(self.directory, path) for name, path in named.items() if isinstance(path, str)}

    @cached_property
    def scripts(self) -> dict[str, str]:
        return {name: line for name, line in table_at(self.data, "scripts").items() if isinstance(line, str)}

    def exported(self, subpath: str, condition: str) -> list[str]:
        """The paths that `.` or `./name` may mean, best first."""
        mains = [main for key in ("main", "module", "source") for main in texts(self.data.get(key))]
        fallbacks = [*mains, ".", "src"] if subpath == "." else [subpath, f"src/{subpath}"]
        return [inside(self.directory, path) for path in (*_mapped(self._exports, subpath, condition), *fallbacks)]

    def under_any_condition(self, subpath: str) -> list[str]:
        return [inside(self.directory, path) for path in _mapped(self._exports, subpath, "")]

    @property
    def _exports(self) -> dict[str, Any]:
        exports = self.data.get("exports")
        return exports if isinstance(exports, dict) and any(key.startswith(".") for key in exports) else {".": exports}

    def imported(self, name: str, condition: str) -> list[str]:
        """The specifiers that `#name` may mean, best first."""
        return _mapped(table_at(self.data, "imports"), name, condition)


def _mapped(patterns: Mapping[str, Any], name: str, condition: str) -> list[str]:
    target, star = match_pattern(patterns, name) or (None, "")
    return [path.replace("*", star) for path in _targets(target, condition)]


def _targets(target: object, condition: str) -> list[str]:
    if isinstance(target, dict):
        keys = sorted(target.keys(), key=lambda key: key not in (condition, "node", "default"))
        target = [target[key] for key in keys if key not in _FOREIGN_CONDITIONS]
    if isinstance(target, list):
        return [path for each in target for path in _targets(each, condition)]
    return texts(target)


@dataclass
class Compilation:
    """A tsconfig.json with what it extends. Every path is relative to the project."""

    base: str | None = None
    paths: dict[str, list[str]] = field(default_factory=dict)
    paths_home: str = ""
    output: str | None = None
    source: str | None = None
    keeps_unused_imports: bool = False

    def candidates(self, specifier: str) -> list[str]:
        targets, star = match_pattern(self.paths, specifier) or ([], "")
        home = self.paths_home if self.base is None else self.base
        return [inside(home, target.replace("*", star)) for target in targets]


class Manifests:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._compilations: dict[str, list[Compilation]] = {}

    def data(self, path: str) -> dict[str, Any]:
        """A JSON file's object. A broken file says nothing, and an import that needed it is then a gap."""
        try:
            return table_at(read_jsonc(self._codebase.project.read(path))) if path in self._codebase.files else {}
        except Unreadable:
            return {}

    @cached_property
    def packages(self) -> dict[str, Package]:
        """By directory."""
        paths = [path for path in self._codebase.project.files if posixpath.basename(path) == "package.json"]
        return {posixpath.dirname(path): Package(posixpath.dirname(path), self.data(path)) for path in paths}

    def around(self, path: str) -> list[Package]:
        """Innermost first."""
        return [self.packages[directory] for directory in directories_above(path) if directory in self.packages]

    def is_declared(self, name: str, importer: str) -> bool:
        return any(name in package.dependencies for package in self.around(importer))

    def local_package(self, name: str, importer: str) -> Package | None:
        """The project's own package of that name, unless the importer asks for a published copy."""
        around = self.around(importer)
        user = next((package for package in around if name in package.dependencies), None)
        version = user.dependencies[name] if user else "*"
        protocol, _, path = version.partition(":")
        if user and protocol in ("file", "link", "portal"):
            return self.packages.get(inside(user.directory, path))
        if not version.startswith(_LOCAL_VERSIONS) and not any(map(self._has_workspaces, around)):
            return None
        return next((each for each in (*around, *self.packages.values()) if each.data.get("name") == name), None)

    def _has_workspaces(self, package: Package) -> bool:
        marks = (inside(package.directory, name) for name in ("pnpm-workspace.yaml", "lerna.json"))
        return "workspaces" in package.data or any(mark in self._codebase.files for mark in marks)

    def compilations(self, path: str) -> list[Compilation]:
        """Those that may apply to a file, innermost first."""
        return [each for directory in directories_above(path) for each in self._compilations_in(directory)]

    def _compilations_in(self, directory: str) -> list[Compilation]:
        if directory not in self._compilations:
            names = self._codebase.listing.get(directory, [])
            configs = [name for name in names if name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json")]
            found = [self._compile(inside(directory, name), Compilation(), ()) for name in sorted(configs, key=len)]
            self._compilations[directory] = found
        return self._compilations[directory]

    def _compile(self, path: str, result: Compilation, extending: tuple[str, ...]) -> Compilation:
        data, directory = self.data(path), posixpath.dirname(path)
        for parent in texts(data.get("extends")):
            if (found := self._extended(parent, path)) is not None and found not in (path, *extending):
                self._compile(found, result, (*extending, path))
        options = table_at(data, "compilerOptions")
        home = posixpath.dirname(extending[0]) if extending else directory

        def anchored(value: str) -> str:
            return value.replace("${configDir}", posixpath.relpath(home or ".", directory or "."))

        for key, attribute in (("baseUrl", "base"), ("outDir", "output"), ("rootDir", "source")):
            if isinstance(options.get(key), str):
                setattr(result, attribute, inside(directory, anchored(options[key])))
        keeping = options.get("preserveValueImports") or options.get("importsNotUsedAsValues") in ("preserve", "error")
        result.keeps_unused_imports = bool(options.get("verbatimModuleSyntax", keeping or result.keeps_unused_imports))
        if "paths" in options:
            result.paths = {key: list(map(anchored, texts(value))) for key, value in table_at(options, "paths").items()}
            result.paths_home = directory
        return result

    def _extended(self, specifier: str, path: str) -> str | None:
        name, subpath = split_package(specifier)
        if specifier.startswith("."):
            stem = inside(posixpath.dirname(path), specifier)
        elif (package := self.local_package(name, path)) is not None:
            stem = inside(package.directory, subpath)
        else:
            return None
        candidates = (stem, f"{stem}.json", inside(stem, "tsconfig.json"))
        return next((each for each in candidates if each in self._codebase.files), None)


def split_package(specifier: str) -> tuple[str, str]:
    """`@scope/name` and `./rest`, or `.` where there is no rest."""
    parts = specifier.split("/")
    size = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:size]), "/".join([".", *parts[size:]])
