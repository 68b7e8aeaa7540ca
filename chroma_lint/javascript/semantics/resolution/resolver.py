"""Resolves a specifier as Node, TypeScript or a bundler would: whichever of them finds a file."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.semantics.resolution.babel import BabelAliases
from chroma_lint.javascript.semantics.resolution.manifests import (
    Manifests,
    inside,
    match_pattern,
    published_name,
    split_package,
    table_at,
)
from chroma_lint.system import machine

SOURCE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".mts", ".cjs", ".cts")
_COMPILED_FROM = {".js": (".ts", ".tsx", ".jsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_OUTPUT = re.compile(r"(?:^|(?<=/))(?:dist|build|out|lib)(?:/(?:esm|cjs|es))?(?=/|$)")
_BUILT = re.compile(r"(^|/)(dist|build|out)(/|$)")
_TYPED = (".ts", ".tsx", ".mts", ".cts")
_NO_PACKAGE = re.compile(r"[~#$]|@/")
_TEMPLATE = re.compile(r"[._-](template|example|sample|dist|defaults?|tpl)\b")
_BUILT_IN = re.compile(
    r"assert|async_hooks|buffer|child_process|cluster|crypto|dns|events|fs|http2?|https|module|net|os|path|perf_hooks"
    r"|process|querystring|readline|stream|timers|tls|tty|url|util|v8|vm|worker_threads|zlib"
)


class Alias(NamedTuple):
    """A runner's rewriting of specifiers. A target is a template for `re.Match.expand`; the first that exists wins."""

    pattern: re.Pattern[str]
    targets: tuple[str, ...]
    replaces_whole: bool = False
    """A target stands for the whole specifier, not just for the part that matched."""


class Resolution(NamedTuple):
    kind: Literal["source", "json", "asset", "package", "ignored", "missing"]
    """`ignored` is a file that git ignores and that isn't there. `missing` is any other of the project's own."""
    name: str
    """A path in the project, or a package's specifier without `node:`."""
    remedy: str = ""

    @property
    def reason(self) -> str:
        if self.kind == "ignored":
            return f"{self.name} is git-ignored and isn't in the project"
        return f"the import of {self.name} can't be resolved"


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self.manifests = Manifests(codebase)
        self._alternatives: dict[tuple[str, str, bool], list[str]] = {}
        self._answers: dict[tuple[str, str, bool, tuple[Alias, ...]], Resolution] = {}

    def is_esm(self, path: str) -> bool:
        """Whether Node takes the file for an ES module, whatever it holds."""
        if path.endswith((".mjs", ".mts", ".cjs", ".cts")):
            return path[-3] == "m"
        return any(package.data.get("type") == "module" for package in self.manifests.around(path)[:1])

    def keeps_unused_imports(self, path: str) -> bool:
        return any(each.keeps_unused_imports for each in self.manifests.compilations(path)[:1])

    def may_be_absent(self, specifier: str) -> bool:
        """Whether no package.json insists on the package."""
        name, keys = split_package(specifier)[0], ("dependencies", "devDependencies")
        is_required = any(name in table_at(each.data, key) for each in self.manifests.packages.values() for key in keys)
        return not is_required and not is_built_in(specifier) and specifier != "node:test"

    def resolve(self, specifier: str, importer: str, aliases: tuple[Alias, ...] = ()) -> Resolution:
        key = (specifier, posixpath.dirname(importer), self.is_esm(importer), aliases)
        if key not in self._answers:
            self._answers[key] = self._aliased(specifier, importer, aliases)
        return self._answers[key]

    def alternatives(self, specifier: str, importer: str) -> list[str]:
        """The other sources that a runner may take: under another condition, or with another ending."""
        key = (specifier, posixpath.dirname(importer), importer.endswith(_TYPED))
        if key not in self._alternatives:
            chosen = self.resolve(specifier, importer)
            is_open = chosen.kind == "source" and specifier not in self._codebase.settings.module_aliases
            paths = self._other_targets(specifier, importer, chosen.name) if is_open else []
            found = (each for each in map(self._existing, paths) if each is not None and each.kind == "source")
            self._alternatives[key] = [each.name for each in found if each != chosen and not _BUILT.search(each.name)]
        return self._alternatives[key]

    def _other_targets(self, specifier: str, importer: str, chosen: str) -> list[str]:
        stem, suffix = posixpath.splitext(chosen)
        name, subpath = split_package(specifier)
        if specifier.startswith("."):
            has_no_ending = not specifier.endswith(SOURCE_SUFFIXES)
            return [f"{stem}.js"] if has_no_ending and suffix == ".ts" and not importer.endswith(_TYPED) else []
        if specifier.startswith("#"):
            packages = self.manifests.around(importer)[:1]
            return [inside(each.directory, path) for each in packages for path in each.imported(specifier, "")]
        local = self.manifests.local_package(name, importer)
        return local.under_any_condition(subpath) if local is not None else []

    def named(self, specifier: str, directory: str, aliases: tuple[Alias, ...] = ()) -> Resolution:
        """A module as a command line or a configuration names it: a path needs no `./` there."""
        importer = inside(directory, "package.json")
        as_path = self.resolve(specifier if specifier.startswith("/") else f"./{specifier}", importer)
        return as_path if as_path.kind == "source" else self.resolve(specifier, importer, aliases)

    def _aliased(self, specifier: str, importer: str, aliases: tuple[Alias, ...]) -> Resolution:
        for alias in aliases:
            if alias.targets and (match := alias.pattern.search(specifier)):
                start, end = (
                    ("", "") if alias.replaces_whole else (specifier[: match.start()], specifier[match.end() :])
                )
                return _best(self._plain(start + match.expand(target) + end, importer) for target in alias.targets)
        return self._plain(specifier, importer)

    def _plain(self, specifier: str, importer: str) -> Resolution:
        if specifier.startswith("node:"):
            return Resolution("package", specifier if specifier == "node:test" else specifier.removeprefix("node:"))
        specifier, _, query = specifier.removeprefix("file://").partition("?")
        if query in ("raw", "url", "inline"):
            return Resolution("asset", specifier)
        if specifier.startswith("/"):
            path = machine.in_project(specifier)
            # Vite reads a leading slash as its root.
            homes = [package.directory for package in self.manifests.around(importer)]
            return self._first([inside(home, specifier[1:]) for home in (*homes, "")] if path is None else [path])
        if specifier.partition("/")[0] in (".", ".."):
            return self._at(inside(posixpath.dirname(importer), specifier))
        return self._bare(specifier, importer)

    def _bare(self, specifier: str, importer: str) -> Resolution:
        manifests, settings = self.manifests, self._codebase.settings
        name, subpath = split_package(specifier)
        real = next((each.renamed[name] for each in manifests.around(importer) if name in each.renamed), None)
        if real is not None or published_name(specifier) != specifier:
            return Resolution(
                "package", published_name(specifier) if real is None else specifier.replace(name, real, 1)
            )
        condition = "import" if self.is_esm(importer) else "require"
        if specifier in settings.module_aliases:
            return self._at(inside("", settings.module_aliases[specifier]))
        if is_built_in(specifier):
            return Resolution("package", specifier)
        for package in manifests.around(importer)[:1] if specifier.startswith("#") else ():
            if targets := [target for target in package.imported(specifier, condition) if not target.startswith("#")]:
                return _best(self._plain(target, inside(package.directory, "package.json")) for target in targets)
        for package in manifests.around(importer):
            for alias, path in table_at(package.data, "_moduleAliases").items():
                if f"{specifier}/".startswith(f"{alias}/"):
                    return self._at(inside(package.directory, f"{path}{specifier.removeprefix(alias)}"))
        for alias, path in self._codebase.shared(BabelAliases).for_file(importer):
            if f"{specifier}/".startswith(f"{alias}/") and not manifests.is_declared(name, importer):
                return self._at(path + specifier.removeprefix(alias))
        compilations = manifests.compilations(importer)
        mapped = [path for each in compilations for path in each.candidates(specifier)]
        roots = [*(each.base for each in compilations if each.base is not None), *settings.source_roots]
        for path in (*mapped, *(inside(root, specifier) for root in roots)):
            if (found := self._existing(path)) is not None:
                return found
        if (local := manifests.local_package(name, importer)) is not None:
            return self._first(local.exported(subpath, condition))
        if _NO_PACKAGE.match(specifier) and not mapped:
            # By convention such a prefix means the package's sources; a bundler's configuration would say so.
            homes = [package.directory for package in manifests.around(importer)[:1]] or [""]
            rest = specifier.partition("/")[2]
            found = self._first([inside(homes[0], f"src/{rest}"), inside(homes[0], rest or ".")])
            return _missing(specifier) if found.kind == "missing" or not rest else found
        is_own = any(key != "*" and match_pattern({key: 0}, specifier) for each in compilations for key in each.paths)
        if mapped and is_own and not manifests.is_declared(name, importer):
            return self._first(mapped)
        return self._undeclared(specifier, importer) or Resolution("package", specifier)

    def _undeclared(self, specifier: str, importer: str) -> Resolution | None:
        """A plugin may resolve what no package.json asks for. One of the project's paths may end just like it."""
        name = split_package(specifier)[0]
        if specifier.startswith("virtual:"):
            return _missing(specifier)
        around = self.manifests.around(importer)
        if (
            not around
            or "/" not in specifier
            or any(name in each.dependencies for each in self.manifests.packages.values())
        ):
            return None
        homes = (inside(around[0].directory, each) for each in ("", "src", "lib", "app"))
        found = (self._existing(inside(home, specifier.removeprefix("@"))) for home in homes)
        return next((each for each in found if each is not None and each.kind == "source"), None)

    def search_paths(self, directories: Iterable[str], home: str) -> Iterator[Alias]:
        """For directories in which a bare name is looked up, unless a package goes by it."""
        for directory in directories:
            stems = {name.partition(".")[0] for name in self._codebase.listing.get(directory, ())} - {""}
            importer = inside(home, "package.json")
            own = sorted(
                each for each in stems if not (is_built_in(each) or self.manifests.is_declared(each, importer))
            )
            if own:
                pattern = re.compile(f"^(?=(?:{'|'.join(map(re.escape, own))})(?:$|/|\\.))")
                yield Alias(pattern, (f"{machine.absolute(directory)}/",))

    def _first(self, paths: Iterable[str]) -> Resolution:
        return _best(map(self._at, paths))

    def _at(self, path: str) -> Resolution:
        if "node_modules/" in path:
            return Resolution("package", path.rpartition("node_modules/")[2])
        for candidate in (path, *self._sources_of(path)):
            if (found := self._existing(candidate)) is not None:
                return found
        suffix = posixpath.splitext(path)[1]
        if re.fullmatch(r"\.(s?css|less|svg|png|jpe?g|gif|webp|woff2?|wasm|node|html|md)", suffix):
            return Resolution("asset", path)
        # Build output is the project's own code, so its absence is a gap.
        if not _BUILT.search(path):
            for candidate in self._spellings(path):
                if self._codebase.project.is_ignored(candidate):
                    return Resolution("ignored", candidate, self._alias_remedy(candidate))
        return _missing(path)

    def _existing(self, path: str) -> Resolution | None:
        codebase = self._codebase
        package = self.manifests.packages.get(codebase.follow(path))
        mains = package.exported(".", "require") if package else [path]
        indexes = (each for main in mains for stem in (main, inside(main, "index")) for each in self._spellings(stem))
        for candidate in (*self._spellings(path), *(indexes if codebase.is_directory(path) else ())):
            if aliased := match_pattern(codebase.settings.module_aliases, candidate):
                candidate = inside("", aliased[0].replace("*", aliased[1]))
            if codebase.is_file(candidate):
                found = codebase.follow(candidate)
                if codebase.project.is_javascript(found):
                    return Resolution("source", found)
                return Resolution("json" if found.endswith(".json") else "asset", found)
        return None

    @staticmethod
    def _spellings(path: str) -> list[str]:
        stem, suffix = posixpath.splitext(path)
        if suffix in SOURCE_SUFFIXES:
            return [path, *(stem + other for other in _COMPILED_FROM.get(suffix, ()))]
        return [path, *(path + other for other in (*SOURCE_SUFFIXES, ".json"))]

    def _sources_of(self, path: str) -> Iterator[str]:
        """What a file of the build output may be compiled from."""
        stem, suffix = posixpath.splitext(path)
        stem = stem if suffix in SOURCE_SUFFIXES else path
        for each in self.manifests.compilations(path):
            if each.output and f"{stem}/".startswith(f"{each.output}/"):
                home, rest = posixpath.dirname(each.output), stem[len(each.output) + 1 :]
                roots = (inside(home, "src"), home) if each.source is None else (each.source,)
                yield from (inside(root, rest) for root in roots)
        for match in _OUTPUT.finditer(stem):
            home, rest = stem[: match.start()].rstrip("/"), stem[match.end() + 1 :]
            if home in self.manifests.packages and not self._codebase.is_directory(stem[: match.end()]):
                yield from (inside(inside(home, "src"), rest), inside(home, rest))

    def outputs_of(self, path: str) -> list[str]:
        """Where a TypeScript file may be compiled to."""
        stem, suffix = posixpath.splitext(path)
        if suffix not in _TYPED:
            return []
        homes = [package.directory for package in self.manifests.around(path)[:1]] or [""]
        outputs = {each.output for each in self.manifests.compilations(path) if each.output}
        rest = posixpath.relpath(stem, homes[0] or ".") + suffix.replace("tsx", "ts").replace("t", "j")
        return [
            inside(output, name)
            for output in sorted(outputs or {inside(homes[0], "dist"), inside(homes[0], "build")})
            for name in dict.fromkeys((rest, rest.removeprefix("src/")))
        ]

    def _alias_remedy(self, path: str) -> str:
        directory, name = posixpath.split(path)
        stem = name.partition(".")[0]
        beside = [each for each in self._codebase.listing.get(directory, ()) if _TEMPLATE.search(each)]
        template = next((inside(directory, each) for each in beside if each.startswith(stem)), "TEMPLATE")
        return f'Map it to its committed template in the settings: module-aliases = {{ "{path}" = "{template}" }}.'


def is_built_in(specifier: str) -> bool:
    return _BUILT_IN.fullmatch(specifier.partition("/")[0]) is not None


def _missing(name: str) -> Resolution:
    return Resolution("missing", name, "Commit the file, or say in `module-aliases` which one to read in its place.")


def _best(found: Iterable[Resolution]) -> Resolution:
    """The first that exists, or else the first."""
    return min(found, key=lambda each: each.kind in ("ignored", "missing"))
