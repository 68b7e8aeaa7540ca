"""The files that a JavaScript file may load or start, under any of the project's runners."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.scan import HOLE, Scan, Vocabulary
from chroma_lint.javascript.index.starters import may_start_processes
from chroma_lint.javascript.index.task_files import FRAMEWORKS, TaskFiles
from chroma_lint.javascript.libraries.commands import PACKAGE_MANAGERS, commands_in, commands_of_script
from chroma_lint.javascript.libraries.conducts import may_load_paths
from chroma_lint.javascript.runners.looks import NAMED_AS_TEST
from chroma_lint.javascript.semantics.resolution import SOURCE_SUFFIXES, Alias, Resolution, Resolver
from chroma_lint.javascript.semantics.resolution.manifests import inside
from chroma_lint.proof.loads import LoadGraph

_BUILD_PATHS = ("cwd", "chdir", "path", "__dirname", "import.meta")
_LOAD_BY_NAME = ("proxyquire", "esmock", "rewire")
_MOCK_BY_NAME = ("mock", "Mock", "mockModule", "MockModule", "MockFromModule", "mock.module")
_LIST_FILES = ("readdir", "glob", "__dirname", "import.meta")
_HOLE = re.escape(HOLE)
_RUNS_SCRIPT = re.compile(r"(?:p?npm|yarn|bun) [\w :-]+")
_STARTS_OWN_PACKAGE = re.compile(rf"(?:node|^{_HOLE}) \.(?: |$)")
_START_OF_PATH = re.compile(rf"(?:^|{_HOLE})([\w./-]{{1,300}})(?=$|\*)")
_SPECIFIER = re.compile(r"[\w@~#./:-]{1,300}")
_DIRECTORY_BEFORE_HOLE = re.compile(rf"(\.[\w./-]*/)[\w.-]*(?:{_HOLE}|\*)")
_DIRECTORY_OF_SCRIPT = re.compile(rf"(?<![\w.-])(\w[\w./-]*)/[\w.-]*{_HOLE}[\w.-]*\.[cm]?[jt]s\b")
_HOLDS_SETTINGS = re.compile(r"\.(json[5c]?|ya?ml|toml|ini|sh)$|\.env\b|rc$")
_SETTINGS_OF_A_LIBRARY = re.compile(r"(^|/)(?!package[.-]|[tj]sconfig)[^/]*\.(json|ya?ml|toml)$")
_SCRIPT = re.compile(rb"(?<![\w.-])[\w.-]+(?:/[\w.-]+)*\.[cm]?[jt]s\b")
_CONFIGURES_RUNNER = re.compile(r"(^|/)(jest|vitest|vite|playwright)\b[^/]*config[^/]*$")


class JavaScriptLoads:
    def __init__(self, codebase: Codebase, aliases: Callable[[], Sequence[tuple[Alias, ...]]]) -> None:
        """`aliases` gives those of each runner."""
        self._codebase = codebase
        self._resolver = codebase.shared(Resolver)
        self._aliases = aliases
        self.hands_on_commands = cache(self._hands_on_commands)
        self._imports = LoadGraph(codebase.sources("javascript"), self._imported_by)
        self._tables: dict[str, list[tuple[Alias, ...]]] = {}

    def resolutions(self, specifier: str, importer: str) -> list[Resolution]:
        if specifier not in self._tables:
            tables = self._aliases()
            self._tables[specifier] = [
                each for each in tables if any(alias.pattern.search(specifier) for alias in each)
            ]
        found = [self._resolver.resolve(specifier, importer, table) for table in ((), *self._tables[specifier])]
        return found + [Resolution("source", path) for path in self._resolver.alternatives(specifier, importer)]

    def __call__(self, path: str) -> Iterator[str]:
        scan = self._codebase.scan(path)
        quoted = filter(_SPECIFIER.fullmatch, scan.texts) if _loads_by_name(scan) else ()
        for specifier in (*scan.imports, *scan.imports_in_texts, *scan.strings, *quoted):
            for found in self.resolutions(specifier, path):
                if found.kind == "source":
                    yield found.name
                if self._manual_mocks:
                    yield from self._manual_mocks.get(_stem(found.name), ())
        starts_processes = may_start_processes(scan)
        # A file that spells a script's name may hand it to one that loads or starts it.
        for text in scan.strings:
            named = self._started_as(text, path) if starts_processes else []
            named = named or self._ending_in(text)
            yield from named if starts_processes or scan.loads_by_computed_name or len(named) == 1 else ()
        if starts_processes or self.hands_on_commands(path):
            imported = sorted(self._imports.below([path])) if NAMED_AS_TEST.search(path) else ()
            lines = (line for each in imported for line in _lines_with_scripts(self._codebase.scan(each)))
            filled_in = (name for text in scan.texts.holding(HOLE) for name in _DIRECTORY_OF_SCRIPT.findall(text))
            yield from self._below(self._directories_called(filled_in, path))
            yield from self._scripts(path, [*scan.texts, *lines], reads_manifest=_reads_own_manifest(scan))
        if "next" in scan.imports and _calls_default_export(scan, "next"):
            yield from self._codebase.shared(TaskFiles).served_by(["next"], None)
        if scan.loads_by_computed_name:
            yield from self._computed(path)
        elif _knows_its_place(scan) and not self._only_names_paths(path):
            yield from self._below(self._directories_beside(path))

    def _hands_on_commands(self, path: str) -> bool:
        """Whether it may tell a helper which process to start. The application's code has to spell a command."""
        scan, is_test = self._codebase.scan(path), NAMED_AS_TEST.search(path) is not None
        names_program = scan.texts.has_any(PACKAGE_MANAGERS) or any(
            map(_DIRECTORY_OF_SCRIPT.search, scan.texts.holding(HOLE))
        )
        if not is_test and not names_program and not any(_lines_with_scripts(scan)):
            return False
        helpers = map(self._codebase.scan, self._imports.loaded_by(path))
        return any(map(may_start_processes, helpers)) or (is_test and any(_lines_with_scripts(scan)))

    def _imported_by(self, path: str) -> Iterator[str]:
        found = (each for name in self._codebase.scan(path).imports for each in self.resolutions(name, path))
        return (each.name for each in found if each.kind == "source")

    def may_be_loaded_by_name(self, path: str) -> bool:
        """A file that exports nothing is of no use to a loader, unless something spells its name or its directory."""
        codebase, unit = self._codebase, self._codebase.unit(path)
        if unit is None or any(not each.mentions.isdisjoint(("export", "exports")) for each in unit.outline):
            return True
        if posixpath.dirname(path) in self._spelt_directories:
            return True
        stem = _stem(posixpath.dirname(path) if _stem(path) == "index" else path)
        # Prose doesn't count, nor does a file that the load graph already shows as its loader.
        name = re.compile(rf"""(?:\A|["'`/=]|[:-] |node ){re.escape(stem)}(?:\.[cm]?[jt]sx?)?(?:["'`,\]]|\s*$)""", re.M)
        spelling = (each for each in self._with_names if each != path and codebase.spells(each, stem))
        return any(
            any(map(name.search, codebase.texts_holding(other, stem)))
            and not (other.endswith(SOURCE_SUFFIXES) and path in self(other))
            for other in spelling
        )

    @cached_property
    def _spelt_directories(self) -> set[str]:
        """By a script, from its own directory or from its package's."""
        found = set[str]()
        for path in self._codebase.sources("javascript"):
            names = set(_starts_of_paths(self._codebase.scan(path)))
            homes = {posixpath.dirname(path), *(each.directory for each in self._resolver.manifests.around(path)), ""}
            names = {name for name in names if posixpath.basename(name) in self._directory_names}
            found.update(inside(home, name) for name in names for home in homes)
        return found

    @cached_property
    def _directory_names(self) -> set[str]:
        return {posixpath.basename(posixpath.dirname(path)) for path in self._codebase.sources("javascript")} - {""}

    @cached_property
    def _with_names(self) -> list[str]:
        files = (path for path in self._codebase.project.files if not path.endswith("package.json"))
        return [path for path in files if path.endswith(SOURCE_SUFFIXES) or _HOLDS_SETTINGS.search(path)]

    def _started_as(self, text: str, path: str) -> list[str]:
        """What a test's child runs under that name, if the test neither builds paths nor leaves its package."""
        scan, package = self._codebase.scan(path), self._resolver.manifests.around(path)[:1]
        if not NAMED_AS_TEST.search(path) or _builds_paths(scan) or scan.texts.holds(f"/{text}"):
            return []
        homes = [*(each.directory for each in package), ""]
        found = [self._resolver.named(text, home) for home in homes]
        return [each.name for each in found if each.kind == "source"] if found[0].kind == "source" else []

    def _ending_in(self, text: str) -> list[str]:
        """A path may be put together from pieces."""
        end = "/" + re.sub(r"^(.*/)?(\.\.?|dist|build)/|^/", "", posixpath.splitext(text)[0])
        return [path for path in self._by_stem.get(_stem(text), ()) if f"/{posixpath.splitext(path)[0]}".endswith(end)]

    def _scripts(self, path: str, texts: Sequence[str], *, reads_manifest: bool = False) -> Iterator[str]:
        """What it may start by the name of an npm script, an installed command or a shell script."""
        spelt = {word for text in texts for word in re.split(r"""[\s"'`]+""", text)}
        spelt |= {word.rpartition("/")[2] for word in spelt}
        is_spelt, lines = spelt.__contains__, Vocabulary.of(texts)
        manifests = self._resolver.manifests
        scripts = next((package.scripts for package in manifests.around(path)), {})
        names = filter(is_spelt, scripts) if any(map(lines.holds, ("npm", "yarn", "bun"))) else ()
        words = [word for name in names for command in commands_of_script(name, scripts) for word in command.operands]
        words += [
            file for each in manifests.packages.values() for name, file in each.commands.items() if is_spelt(name)
        ]
        starts_package = reads_manifest or any(map(_STARTS_OWN_PACKAGE.search, lines.holding(" .")))
        for package in manifests.around(path)[:1] if starts_package else ():
            words += [*package.commands.values(), *package.exported(".", "require")]
        yield from (each for each in sorted(self._codebase.project.scripts_without_ending) if is_spelt(_stem(each)))
        for shell_script in self._shell_scripts:
            name = posixpath.basename(shell_script)
            if is_spelt(name) or any(word.endswith(name) for word in words):
                text = self._codebase.text_of(shell_script)
                words += [word for command in commands_in(text, scripts) for word in command.operands]
        tasks = self._codebase.shared(TaskFiles)
        quoted = [word for word in sorted(spelt) if any(word in each.scripts for each in manifests.packages.values())]
        given = [*quoted, *(["*"] if lines.holds(f"run {HOLE}") else [])]
        programs = [each for each in sorted(tasks.programs) if each in words or is_spelt(each)]
        words += [word for program in programs for word in tasks.words_for(program, [*given, *words])]
        yield from self.scripts_among(words)
        yield from tasks.served_by([*words, *sorted(spelt & FRAMEWORKS.keys())], None)

    def started_by(self, line: str, path: str) -> list[str]:
        """For a command line that the file holds."""
        return [*self.scripts_among(line.split()), *self._scripts(path, [line])]

    def scripts_in_settings(self, path: str) -> list[str]:
        """Those that a file of settings names, other than a manifest or the compiler's."""
        if not _SETTINGS_OF_A_LIBRARY.search(path) or path not in self._codebase.files:
            return []
        return list(self.scripts_among(map(bytes.decode, _SCRIPT.findall(self._codebase.content(path)))))

    def scripts_among(self, words: Iterable[str]) -> Iterator[str]:
        bare = set(map(_stem, self._codebase.project.scripts_without_ending))
        paths = (word for word in words if word.endswith(SOURCE_SUFFIXES) or "/" in word or word in bare)
        return (each for word in paths for each in self._ending_in(word))

    @cached_property
    def _shell_scripts(self) -> list[str]:
        return [path for path in self._codebase.project.files if path.endswith((".sh", ".bash"))]

    def _computed(self, path: str) -> Iterator[str]:
        """What lies in a directory that the file spells, or else beside it."""
        codebase, home = self._codebase, posixpath.dirname(path)
        scan = codebase.scan(path)
        spelt = [*(found[1] for found in map(_DIRECTORY_BEFORE_HOLE.match, scan.texts) if found), *scan.strings]
        spelt += filter(_SPECIFIER.fullmatch, scan.texts) if any(map(scan.names.holds, _LIST_FILES)) else ()
        # A way up that names no directory says nothing.
        directories = {inside(base, each) for each in spelt if each.strip("./") for base in (home, "")}
        directories = set(filter(codebase.is_directory, directories)) or {home}
        return self._below(directories)

    def completing(self, start: str, path: str) -> list[str]:
        """The scripts that a template such as `./seeds/${name}.js` may mean. `start` is its first piece."""
        if not start.startswith(".") or not start.endswith("/") or not start.strip("./"):
            return []
        templates = self._codebase.scan(path).texts.holding(start + HOLE)
        is_script = any(text.endswith(SOURCE_SUFFIXES) for text in templates)
        return list(self._below(self._directories_called([start], path))) if is_script else []

    def _directories_called(self, names: Iterable[str], path: str) -> set[str]:
        homes = [posixpath.dirname(path), *(each.directory for each in self._resolver.manifests.around(path)), ""]
        return set(filter(self._codebase.is_directory, (inside(home, name) for name in names for home in homes)))

    def _only_names_paths(self, path: str) -> bool:
        """Whether it is a runner's configuration, and has nothing to hand its directories to but the runner."""
        return bool(_CONFIGURES_RUNNER.search(path)) and not any(map(may_load_paths, self._codebase.scan(path).imports))

    def _directories_beside(self, path: str) -> set[str]:
        """Those that the file may hand to a library, as in `autoload({ dir: join(__dirname, "routes") })`."""
        spelt = _starts_of_paths(self._codebase.scan(path))
        found = {inside(posixpath.dirname(path), name) for name in spelt if name.strip("./")}
        return set(filter(self._codebase.is_directory, found)) - self._resolver.manifests.packages.keys()

    def _below(self, directories: Collection[str]) -> Iterator[str]:
        starts = tuple(f"{directory}/" if directory else "" for directory in directories)
        return (each for each in (self._codebase.sources("javascript") if starts else ()) if each.startswith(starts))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self._codebase.sources("javascript"):
            index.setdefault(_stem(path), []).append(path)
        return index

    @cached_property
    def _manual_mocks(self) -> dict[str, list[str]]:
        found = {stem: [path for path in paths if "__mocks__/" in path] for stem, paths in self._by_stem.items()}
        return {stem: paths for stem, paths in found.items() if paths}


def _loads_by_name(scan: Scan) -> bool:
    callees = (*scan.calls, *(callee for callee, _ in scan.first_arguments))
    return any(map(scan.spells, _LOAD_BY_NAME)) or any(callee.endswith(_MOCK_BY_NAME) for callee in callees)


def _lines_with_scripts(scan: Scan) -> Iterator[str]:
    return filter(_RUNS_SCRIPT.fullmatch, scan.texts if any(map(scan.texts.holds, ("npm ", "yarn ", "bun "))) else ())


def _reads_own_manifest(scan: Scan) -> bool:
    return "bin" in scan.members or ("main" in scan.members and scan.spells("package"))


def _calls_default_export(scan: Scan, package: str) -> bool:
    """Under any name."""
    return package in scan.calls or f"{package}.default" in scan.dotted


def _knows_its_place(scan: Scan) -> bool:
    return "__dirname" in scan.names or ("import.meta" in scan.names and scan.members.has_any(("dirname", "url")))


def _builds_paths(scan: Scan) -> bool:
    is_joined = any(text.startswith(HOLE) and not text.startswith(f"{HOLE} ") for text in scan.texts)
    return is_joined or scan.names.has_any(_BUILD_PATHS) or scan.texts.holds("cd ")


def _starts_of_paths(scan: Scan) -> Iterator[str]:
    return (name.strip("/") for text in scan.texts for name in _START_OF_PATH.findall(text))


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    return posixpath.splitext(name)[0] if name.endswith(SOURCE_SUFFIXES) else name
