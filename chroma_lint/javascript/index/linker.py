"""Where JavaScript's names lead, and what its libraries do to the process."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.source import COMPUTED_COMMAND, Definition, Facts, Import, names
from chroma_lint.javascript.index.loads import JavaScriptLoads
from chroma_lint.javascript.index.starters import STARTING_WORDS, is_a_starter
from chroma_lint.javascript.libraries.conducts import conduct_of, may_change_objects, may_load_paths
from chroma_lint.javascript.semantics.library import LOADS_VARIABLES
from chroma_lint.javascript.semantics.resolution.manifests import directories_above, inside
from chroma_lint.javascript.syntax.facts import TELLS_A_MOCK
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES
from chroma_lint.system.file_commands import spells_a_rewrite
from chroma_lint.system.handed_files import is_of_data
from chroma_lint.system.removals import may_remove

_OWN_PLACE = names("__dirname __filename dirname filename cwd")
_MOCKS = names("vi jest sinon mock td esmock proxyquire rewire")
_SET_ANY_PROPERTY = names("assign defineProperty defineProperties deleteProperty set setPrototypeOf")
_TIMERS = names("setImmediate setInterval setTimeout")
_HAVE_THE_VARIABLES = names("process getBuiltinModule shelljs std-env")
_LOAD_PATHS = (("module", "_load"), ("module", "register"), ("test", "run"))
"""Of Node's own modules."""
_OF_THE_PROCESS = names("env argv")
_GLOBAL_OBJECTS = frozenset({"globalThis", "global", "window", "process"})
_BUILT_IN = names("Array Boolean Error Function JSON Map Math Number Object Promise Reflect RegExp Set String Symbol")
_LOADED_MODULES = names("require.cache module.children")
_PROTOTYPES = names("prototype __proto__ getPrototypeOf")


def _in_both_styles(functions: str) -> frozenset[str]:
    return frozenset(f"{name}{ending}" for name in names(functions) for ending in ("", "Sync"))


_WRITES_FILES = _in_both_styles(
    "writeFile appendFile mkdir mkdirp copyFile cp rename move symlink outputFile writeJson writeJSON outputJson "
    "outputJSON ensureDir ensureFile createWriteStream open truncate"
)


class JavaScriptLinker:
    globals_are_variables = False

    def __init__(
        self, codebase: Codebase, loads: JavaScriptLoads, is_test_code: Callable[[str], bool] = lambda path: False
    ) -> None:
        self.is_test_code = is_test_code
        self._codebase, self._loads = codebase, loads
        self._files, self._starters = cache(self._find_files), cache(self._find_starters)
        self._unimported, self._unreplaced = cache(self._find_unimported), cache(self._find_unreplaced)

    def files(self, module: str, importer: str) -> Sequence[str]:
        return self._files(module, importer)

    def _find_files(self, module: str, importer: str) -> tuple[str, ...]:
        found = self._loads.resolutions(module, importer)
        return tuple(dict.fromkeys(each.name for each in found if each.kind == "source"))

    def loaded_with(self, module: str, importer: str) -> Iterable[str]:
        return self._files(module, importer)

    def submodules(self, module: str, name: str, importer: str) -> Sequence[str]:
        return ()

    def held_by_package(self, package: str, user: str, *, by_any_name: bool) -> Iterable[str]:
        return ()

    def stand_ins(self, name: str) -> Sequence[str]:
        return ("module", "exports", "default")

    def named_by(self, text: str, path: str) -> Iterable[tuple[str, str | None]]:
        """A lone dot is a separator. An import of it, or a library that mocks it, is seen by other means."""
        is_specifier = text.startswith((".", "@", "~", "#")) and text != "."
        files = self._files(text, path) if is_specifier else ()
        return [(file, None) for file in files or self._loads.completing(text, path)]

    def loaded_otherwise(self, path: str, facts: Facts) -> Iterable[str]:
        may_load = facts.computes_imports or any(text.endswith(JAVASCRIPT_SUFFIXES) for text in facts.strings)
        used = facts.calls | facts.variables
        may_load = may_load or ("next" in facts.calls and "next" in self._packages(path))
        starts = not used.isdisjoint(self._starters(path)) or any(is_a_starter(each.module) for each in facts.imports)
        if may_load or starts or (facts.calls and self._loads.hands_on_commands(path)):
            return self._unimported(path)
        return () if used.isdisjoint(_MOCKS) else self._unreplaced(path)

    def _find_starters(self, path: str) -> frozenset[str]:
        """The names by which a file may start a process."""
        unit = self._codebase.unit(path)
        imports = (spelt for each in (unit.outline if unit else ()) for spelt in each.facts.imports)
        bound = ("$" if each.module == "zx/globals" else each.bound for each in imports if is_a_starter(each.module))
        return STARTING_WORDS.union(bound)

    def _find_unimported(self, path: str) -> tuple[str, ...]:
        """What the file may load that none of its imports stands for."""
        spelt = {file for name in self._codebase.scan(path).imports for file in self._files(name, path)}
        return tuple(file for file in dict.fromkeys(self._loads(path)) if file not in spelt and file != path)

    def _find_unreplaced(self, path: str) -> tuple[str, ...]:
        """Nor any of its calls that mock or load a module by name."""
        unit = self._codebase.unit(path)
        facts = [each.facts for each in unit.outline] if unit else []
        named = {name for each in facts for name in (*each.replaces, *(spelt.module for spelt in each.imports))}
        spelt = {file for name in named for file in self._files(name, path)}
        return tuple(file for file in self._unimported(path) if file not in spelt)

    def _spells_a_path(self, path: str, facts: Facts) -> bool:
        homes = [posixpath.dirname(path), *directories_above(path)]
        spelt = (inside(home, text) for text in facts.strings if "/" in text and text.strip("./") for home in homes)
        if any(self._codebase.is_directory(each) or each.endswith(JAVASCRIPT_SUFFIXES) for each in spelt):
            return True
        return any(self._loads.scripts_in_settings(inside(home, text)) for text in facts.strings for home in homes)

    def _packages(self, path: str) -> set[str]:
        """As they are spelt among a definition's library names."""
        return {name.removeprefix("node:").partition(".")[0] for name in self._codebase.scan(path).imports} - {""}

    def registered_with(self, module: str) -> Iterable[tuple[str, int]]:
        return ()

    def inner_functions(self, path: str, line: int) -> Sequence[Definition]:
        return ()

    def run_by_built_ins(self, path: str, facts: Facts) -> Iterable[str]:
        return ()

    def is_known_to_its_base(self, header: Definition) -> bool:
        return False

    def may_keep_code(self, module: str) -> bool:
        return not module.startswith("node:") and not conduct_of(module).only_reads

    def only_wraps(self, module: str) -> bool:
        return False

    def is_a_router(self, imported: Import) -> bool:
        return False

    def traits(self, path: str, facts: Facts, library_names: Collection[str]) -> int:
        calls = facts.calls.union(library_names)
        lasts = "chdir" in calls or any(map(LOADS_VARIABLES.search, calls)) or _changes_the_platform(facts)
        # Without a path, the question is about a built-in function that code holds under another name.
        lasts = lasts or (not path and not _SET_ANY_PROPERTY.isdisjoint(library_names))
        picks_a_global = facts.computes_names and not facts.opens.isdisjoint(_GLOBAL_OBJECTS - {"process"})
        # A library may load what lies at a path that it is handed. What a test starts may be any part of the project.
        names_a_path = not facts.variables.isdisjoint(_OWN_PLACE) or not facts.attributes.isdisjoint(_OWN_PLACE)
        packages = self._packages(path).intersection(library_names) if library_names and path else set()
        hands_over = any(map(may_load_paths, packages)) and (names_a_path or self._spells_a_path(path, facts))
        hands_over = hands_over or any(name.startswith("virtual:") or name == "config" for name in packages)
        hands_over = hands_over or any(name in calls and each in library_names for each, name in _LOAD_PATHS)
        may_start_node = "fork" in calls or "process.execPath" in facts.dotted or COMPUTED_COMMAND in facts.strings
        is_starter = not calls.isdisjoint(STARTING_WORDS) or "Bun" in facts.variables
        is_starter = is_starter or ("$" in facts.variables and "$" in self._starters(path))
        starts = is_starter and (self.is_test_code(path) or may_start_node)
        tells_the_runner = not facts.variables.isdisjoint(_MOCKS) or ("retries" in calls and self.is_test_code(path))
        tells_the_runner = tells_the_runner or TELLS_A_MOCK in calls
        has_a_file_rewritten = any(map(is_of_data, facts.strings)) and any(map(may_change_objects, packages))
        has_a_file_rewritten |= bool(path) and is_starter and spells_a_rewrite(self._codebase.scan(path))
        found = {
            Trait.LOADS_ANYTHING: hands_over or starts or "module.children" in facts.dotted,
            Trait.ALTERS_PROCESS: is_starter or tells_the_runner or picks_a_global,
            Trait.STARTS_PROGRAMS: is_starter,
            Trait.LASTS: lasts or self._may_set_variables(path, facts, library_names),
            Trait.READS_ENVIRONMENT: "env" in facts.attributes or "env" in library_names,
            Trait.WRITES_FILES: not calls.isdisjoint(_WRITES_FILES) or has_a_file_rewritten,
            Trait.AWAITS: not calls.isdisjoint(("then", "catch", "finally")),
            Trait.STARTS_WORK: not facts.variables.union(library_names).isdisjoint(_TIMERS),
            Trait.SENDS_REQUESTS: not path and "next" in library_names,
            Trait.REMOVES_FILES: may_remove(facts, library_names),
            # A package may change any property of what it is handed.
            Trait.COMPUTES_NAMES: bool(facts.calls) and any(map(may_change_objects, packages)),
        }
        return sum(trait for trait, applies in found.items() if applies)

    def _may_set_variables(self, path: str, facts: Facts, library_names: Collection[str]) -> bool:
        if "process" in facts.exposes and any(map(may_change_objects, library_names)):
            return True
        if not _OF_THE_PROCESS.isdisjoint(facts.exposes | facts.stores):
            words = (*facts.variables, *facts.attributes, *library_names)
            return not _HAVE_THE_VARIABLES.isdisjoint(words) or self._codebase.spells(path, "import.meta")
        return bool(facts.stores) and facts.attributes >= {"process", "env"}


def _changes_the_platform(facts: Facts) -> bool:
    """The global object, a built-in one, a prototype or the loaded modules, none of which an inspection looks into."""
    if not facts.rebinds.isdisjoint(_GLOBAL_OBJECTS | _BUILT_IN) or "__proto__" in facts.alters:
        return True
    if not facts.exposes.isdisjoint(_GLOBAL_OBJECTS - {"process"}) or "module" in facts.rebinds_later:
        return True
    if not facts.dotted.isdisjoint(_LOADED_MODULES):
        return True
    return bool(facts.alters) and not _PROTOTYPES.isdisjoint(facts.exposes | facts.calls)
