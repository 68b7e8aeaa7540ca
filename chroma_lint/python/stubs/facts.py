"""Which files and tests bear on stubs, judged from syntax trees. The rest are reduced to their imports."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property, reduce
from operator import or_

from chroma_lint.proof.stub_events import Stub
from chroma_lint.python.libraries.stub_registry import is_named_for_stubs
from chroma_lint.python.runners.discovery import Suite
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.stubs.first_look import FirstLook
from chroma_lint.python.stubs.graph import PartGraph, any_file, closure, leading_to
from chroma_lint.python.stubs.parts import CHANGES, Effect, Import, Part
from chroma_lint.python.stubs.probes import Probes
from chroma_lint.python.stubs.text_sources import TextSources
from chroma_lint.results import Place

STUBBING = Effect.WRITES | Effect.PATCHES | Effect.EXTENDS_PATH
_FOR_GOOD = Effect.WRITES | Effect.EXTENDS_PATH
_OWN_MARKS = ("parametrize", "skip", "skipif", "xfail", "filterwarnings")
_APPLICATION_CALLS = 2
"""How many calls deep into the application a value is traced. Beyond, it is unknown, unless a probe decides it."""
_SHORT_FUNCTION = 12
"""One of so few lines mostly hands on another's answer, and is followed at any depth."""


class StubFacts:
    def __init__(self, project: FirstLook) -> None:
        self.project, self.codebase, self.discovery = project, project.codebase, project.discovery
        self.graph = PartGraph(project.files)
        self._is_test_code = project.is_test_code
        self._probes = [Probes(self.graph, self._is_test_code, counts_any_import=each) for each in (False, True)]
        self._near_conditions: set[Part] = set()
        self._far_conditions: set[Part] = set()
        """Those that may ask for a module which a run has stubbed."""
        self._stubbed: set[str] = set()
        self._skip_inputs: dict[Part, list[Part]] = {}
        self.test_modules = project.test_modules
        self._own_effects: dict[Part, Effect] = {}
        self._effects: dict[Part, Effect] = {}
        self.effects_of_body = cache(self._find_effects_of_body)
        """Of a test, without those of its fixtures."""
        self._helpers: dict[Part, list[Part]] = {}
        self._conditions: set[Part] = set()
        self._needed: set[Part] = set()
        self.has_sought_importers = False
        self._stubbing_words: dict[str, set[str]] = {}
        self._in_mind: dict[Part, set[str]] = {}
        self._words: dict[Part, set[str]] = {}
        self._variables: dict[Part, set[str]] = {}
        self.interpreted: set[str] = set()
        """The files that a run has followed, or was to."""
        self.texts = TextSources(project, self.graph, lambda part: closure([part], self._helpers_of))

    # What a part may do.

    def effects(self, part: Part | None) -> Effect:
        """By itself or through the tests' helpers. Here `SKIPS` means a skip that a stub may decide."""
        if part is None:
            return Effect.NONE
        if part not in self._effects:
            known = self._effects
            reached = closure([part], lambda each: () if each in known else self._helpers_of(each))
            found = reduce(or_, (known[each] if each in known else self._own(each) for each in reached))
            known[part] = self._with_its_texts(part, found)
        return self._effects[part]

    def _with_its_texts(self, part: Part, effects: Effect) -> Effect:
        may_write = effects & Effect.RUNS_TEXT and self.texts.may_write(part)
        return effects | Effect.WRITES if may_write else effects

    def _find_effects_of_body(self, test: Part) -> Effect:
        fixtures = set() if any(use.endswith(".getfixturevalue") for use in test.uses) else set(self._fixtures_of(test))
        helpers = (each for each in self._helpers_of(test) if each not in fixtures or not _is_fixture(each))
        called = {use.partition(".")[0] for use in test.uses}
        handed = (each for each in fixtures if not called.isdisjoint(each.binds) and self._hands_out_code(each))
        return self._with_its_texts(test, reduce(or_, map(self.effects, (*helpers, *handed)), self._own(test)))

    def _hands_out_code(self, fixture: Part) -> bool:
        """Whether what it does to the import system may happen only when a test calls its value."""
        if not self.effects(fixture) & (CHANGES | Effect.SKIPS):
            return False
        helpers = (each for each in self._helpers_of(fixture) if self.effects(each) & (CHANGES | Effect.SKIPS))
        return bool(fixture.gives & fixture.inner_functions) or any(
            each.owner or not fixture.gives.isdisjoint(each.binds) for each in helpers
        )

    def imports_of(self, test: Part) -> Iterator[tuple[Import, str]]:
        """Its own and its helpers', each with the importing file."""
        functions = closure([test], lambda part: (each for each in self._helpers_of(part) if each.kind == "function"))
        return ((imported, part.path) for part in functions for imported in (*part.imports, *part.patched))

    def names_stubbed_for_a_while(self, part: Part) -> set[str]:
        """By itself or its helpers, in a way that leaves loaded what is imported meanwhile. It errs towards more."""
        if not self.effects(part) & (Effect.WRITES | Effect.PATCHES):
            return set()
        used = closure([part], self._helpers_of)
        functions = [each for each in used if each.kind == "function"]
        is_brief = any(
            (each.effects & Effect.PATCHES and "monkeypatch.setitem" in each.uses) or each.effects & Effect.REMOVES
            for each in functions
        )
        is_brief = is_brief or (any(each.replaces_importer for each in functions) and not _only_bars(functions))
        return {word for each in used for word in each.words} if is_brief else set()

    def words_in_set_up(self, suite: Suite) -> set[str]:
        """What the hooks and fixtures that bear on stubs may compare a test's marks with."""
        shared = (part for path in (*suite.conftests, *suite.support) for part in self.graph.parts(path))
        active = (part for part in shared if part.kind == "function" and self.effects(part) & (CHANGES | Effect.SKIPS))
        return {word for part in closure(active, self._helpers_of) for word in part.words}

    def words_used_by(self, part: Part) -> set[str]:
        """Also by its helpers."""
        if part not in self._words:
            self._words[part] = {word for each in closure([part], self._helpers_of) for word in each.words}
        return self._words[part]

    def effects_in(self, path: str) -> Effect:
        if not self.graph.parts(path) and self.graph.imports_only(path) is None:
            is_suspect = path in self.project.may_write or self.codebase.scan(path).speaks_of("skip")
            return ~Effect.NONE if is_suspect else Effect.NONE
        return reduce(or_, map(self.effects, self.graph.parts(path)), Effect.NONE)

    def _own(self, part: Part) -> Effect:
        if part not in self._own_effects:
            effects = part.effects if self.project.has_stand_ins else part.effects & ~Effect.EXTENDS_PATH
            if effects & Effect.SKIPS and not self._is_guard(part):
                effects &= ~Effect.SKIPS
            self._own_effects[part] = effects
        return self._own_effects[part]

    def _is_guard(self, part: Part) -> bool:
        conditions = [*self._conditions_of(part), *self._class_mates(part)]
        in_tests = [each for each in conditions if not each.owner and self._is_test_code(each.path)]
        variables = ((each.path, each.uses) for each in in_tests if each.kind == "statement")
        asked = (
            each.module
            for path, names in ((part.path, part.skip_inputs), *variables)
            for other in self.graph.parts(path)
            for each in other.imports
            if each.bound in names
        )
        probing = Effect.PROBES | Effect.IMPORTS if _awaits_a_failed_import(part) else Effect.PROBES
        is_guard = any(each.effects & probing for each in (part, *conditions)) or any(map(self._is_foreign, asked))
        is_guard = is_guard or any(each.computes_imports for each in in_tests)
        if is_guard:
            self._conditions.update(conditions)
        # A module that skips as a whole doesn't import what follows.
        return is_guard or part.kind == "statement"

    def _is_foreign(self, module: str) -> bool:
        is_own = module.startswith(".") or self.graph.files_of(Import(module, None, ""), "")
        return module != "pytest" and not is_standard(module) and not is_own

    def _conditions_of(self, part: Part) -> list[Part]:
        """What may decide whether it skips."""
        if part not in self._skip_inputs:
            near = self._inputs(part, part.skip_inputs)
            starts = [*near, *(each for each in self._class_mates(part) if not _is_test(each))]
            far = self._probes[_awaits_a_failed_import(part)].behind(starts)
            self._skip_inputs[part] = list(dict.fromkeys((*near, *far)))
        return self._skip_inputs[part]

    def _class_mates(self, part: Part) -> list[Part]:
        """If its skip hangs on an attribute that they may set."""
        asks_self = any(name.startswith(("self.", "cls.")) for name in part.skip_inputs)
        return [each for each in self.graph.parts(part.path) if each.owner == part.owner] if asks_self else []

    def _inputs(self, part: Part, chains: Collection[str]) -> list[Part]:
        """What these names may get their values from."""

        def further(source: tuple[Part, int]) -> Iterator[tuple[Part, int]]:
            user, calls = source
            is_start = user is part and not calls
            for each in self.graph.named_by(part, chains, any_file) if is_start else self.graph.named(user):
                is_call = each.kind == "function" and not self._is_test_code(each.path)
                is_near = calls + is_call <= _APPLICATION_CALLS or each.last_line - each.first_line < _SHORT_FUNCTION
                if is_near and (not calls or self._is_test_code_or_plain(each)):
                    yield each, min(calls + is_call, _APPLICATION_CALLS)

        fixtures = ((fixture, 0) for name in sorted(chains) for fixture in self._shared_fixtures.get(name, ()))
        return list(dict.fromkeys(each for each, _ in closure([(part, 0), *fixtures], further)[1:]))

    def _helpers_of(self, part: Part) -> list[Part]:
        if part not in self._helpers:
            named = self.graph.named_by(part, part.uses, self.project.may_help)
            found = [*filter(self._is_test_code_or_plain, named), *self._fixtures_of(part)]
            loaded = self.graph.loaded_by(part, lambda path: self._is_test_code(path) and not _holds(path, part.path))
            found += self.graph.own_methods_named_by(part, self._is_test_code) if self._is_test_code(part.path) else ()
            self._helpers[part] = [*found, *loaded, *self._set_up_imported_by(part)]
        return self._helpers[part]

    def _set_up_imported_by(self, part: Part) -> Iterator[Part]:
        """What the runner calls merely because a test file has it among its names."""
        for imported in part.imports if part.kind == "import" and self._is_test_code(part.path) else ():
            for path in filter(self._is_test_code, self.graph.files_of(imported, part.path) if imported.member else ()):
                self.graph.entered.add(path)
                for each in self.graph.parts(path):
                    is_set_up = "autouse" in each.words or any(name.lower().startswith("setup") for name in each.binds)
                    if is_set_up and not each.owner and imported.member in ("*", *each.binds):
                        yield each

    def _is_test_code_or_plain(self, part: Part) -> bool:
        """Of the application's methods only those count that touch the import system themselves."""
        return not part.owner or self._is_test_code(part.path) or bool(part.effects & (CHANGES | Effect.PROBES))

    def _fixtures_of(self, part: Part) -> Iterator[Part]:
        if part.words and self._is_test_code(part.path):
            words = sorted(filter(str.isidentifier, part.words))
            yield from self.graph.named_by(part, words, self._is_test_code)
            yield from (fixture for word in words for fixture in self._shared_fixtures.get(word, ()))

    @cached_property
    def _shared_fixtures(self) -> dict[str, list[Part]]:
        found: dict[str, list[Part]] = {}
        for path in (path for path in self.project.test_code if path not in self.test_modules):
            for part in self.graph.parts(path):
                if _is_fixture(part):
                    for name in part.binds:
                        found.setdefault(name, []).append(part)
        return found

    def decides_skip(self, places: Sequence[Place]) -> bool:
        """Whether a look for a module is a guard. `places` lead to it from a test or a statement, outermost first."""
        parts = [self.graph.part_at(place.path, place.line) for place in places]
        in_condition = (place.line in part.skip_lines for place, part in zip(places, parts, strict=True) if part)
        return any(in_condition) or any(part in self._conditions for part in parts[:1])

    # What to follow.

    def is_support(self, path: str) -> bool:
        """Whether a file is always followed, if it is loaded."""
        if path in self.test_modules:
            return False
        if self._is_test_code(path) or is_named_for_stubs(path):
            return True
        if path.endswith("__init__.py") and self.codebase.spells(path, "__path__"):
            return True
        parts = self.graph.parts(path) if path in self.project.may_write else ()
        return any(self.effects(part) & Effect.WRITES for part in parts if part.kind != "function")

    def files_around(self, suite: Suite) -> list[str]:
        """A suite's files, and the packages that pytest imports on the way to them."""
        files = self.discovery.files_of(suite)
        above = (f"{path[:index]}/__init__.py" for path in files for index, letter in enumerate(path) if letter == "/")
        return [*files, *filter(self.codebase.is_file, filter(self._is_test_code, dict.fromkeys(above)))]

    @property
    def files_with_conditions(self) -> set[str]:
        """Those that hold a guard or what decides one, as far as the suites have been looked at."""
        guards = (part for part, effects in self._own_effects.items() if effects & Effect.SKIPS)
        return {part.path for part in (*guards, *self._conditions)} - self.test_modules

    def files_to_follow(self, suite: Suite) -> set[str]:
        shared = [path for path in self.files_around(suite) if path not in self.test_modules]
        for path in shared:
            self.effects_in(path)  # Known first, they cut the search short for every test that uses them.
        modules = [path for path in suite.modules if self.effects_in(path) & (CHANGES | Effect.SKIPS)]
        modules += [path for path in suite.modules if self.codebase.spells(path, "pytest_plugins")]
        modules += [module for path in shared for module in self._witnesses(suite, path)]
        followed = closure([*shared, *modules], self._test_code_imported_by)
        self._needed.update(needed := [part for path in followed for part in self._values_needed_by(path)])
        guards = [part for part, effects in self._own_effects.items() if effects & Effect.SKIPS]
        self._near_conditions.update(each for part in guards for each in self._inputs(part, part.skip_inputs))
        self._stubbed.clear()
        conditions = (each for part in guards for each in self._conditions_of(part))
        return {*followed, *(part.path for part in (*needed, *conditions))}

    def files_needed_by(self, path: str) -> set[str]:
        """For a file outside the suite that installs stubs."""
        self._needed.update(needed := list(self._values_needed_by(path)))
        return {path, *(part.path for part in needed)}

    def modules_that_ask_for(self, suite: Suite, names: Collection[str]) -> list[str]:
        """Those with a guard that may meet a stub of one of these names."""

        def sources(part: Part) -> Iterator[Part]:
            yield from self.graph.loaded_by(part, any_file)
            yield from self._conditions_of(part) if part in guards else ()

        def asks(part: Part) -> bool:
            spelt = (*part.words, *(f"{each.module}.{each.member}" for each in part.imports))
            return any(fnmatchcase(f"{word}.", f"{name}.*") for word in spelt for name in names)

        guards = {part for part, effects in self._own_effects.items() if effects & Effect.SKIPS}
        edges = {part: list(sources(part)) for part in closure(guards, sources)}
        asking = leading_to([part for part in edges if asks(part)], edges)
        paths = {part.path for part in asking if part in guards}
        return [path for path in suite.modules if path in paths or not paths <= self.test_modules]

    def names_in_guards(self) -> set[str]:
        """Of packages, as far as the suites have been looked at. It errs towards more."""
        guards = (part for part, effects in self._own_effects.items() if effects & Effect.SKIPS)
        asking = (each for part in guards for each in (part, *self._conditions_of(part)))
        spelt = (name for part in asking for name in (*part.words, *(each.module for each in part.imports)))
        return {name.partition(".")[0] for name in spelt}

    def note_stub(self, name: str) -> None:
        """From now on, a condition is followed to every probe for that package."""
        if (package := name.partition(".")[0]) not in self._stubbed:
            self._stubbed.add(package)
            for probes in self._probes:
                self._far_conditions |= probes.asking_for(package, (*self._skip_inputs, *self._near_conditions))

    def is_condition(self, part: Part) -> bool:
        """Whether a function is needed to decide a skip."""
        return part in self._near_conditions or part in self._far_conditions

    def is_needed(self, part: Part) -> bool:
        """Whether a function changes the import system, is a guard, or gives a value to one that does or is."""
        return part in self._needed or bool(self.effects(part) & (CHANGES | Effect.SKIPS))

    def _witnesses(self, suite: Suite, holder: str) -> Iterator[str]:
        """Modules that show what the hooks and automatic fixtures of a conftest or plugin do: one of each kind."""
        parts = [part for part in self.graph.parts(holder) if self.effects(part) & (CHANGES | Effect.SKIPS)]
        if not parts and self.graph.imports_only(holder) is not None:
            return
        directory = "" if holder in suite.support else holder[: holder.rfind("/") + 1]
        used = closure((part for part in parts if part.kind == "function"), self._helpers_of)
        words = {word for part in used for word in part.words if word}
        kinds: set[frozenset[object]] = set()
        for path in (path for path in suite.modules if path.startswith(directory)):
            given = (pair for pair in self._mark_arguments_in(path) if pair[0] in words)
            kind = frozenset((*given, *words & {*self._marks_in(path), *path.removesuffix(".py").split("/")}))
            if kind not in kinds:
                kinds.add(kind)
                yield path

    def _mark_arguments_in(self, path: str) -> list[tuple[str, str]]:
        return sorted(
            {pair for part in self.graph.parts(path) for pair in part.mark_arguments if pair[0] not in _OWN_MARKS}
        )

    def _marks_in(self, path: str) -> set[str]:
        uses = (use.rpartition("mark.") for part in self.graph.parts(path) for use in part.uses)
        return {name for _, is_mark, name in uses if is_mark}

    def _test_code_imported_by(self, path: str) -> Iterator[str]:
        imports = (imported for part in self.graph.parts(path) for imported in part.imports)
        return filter(
            self._is_test_code, (each for imported in imports for each in self.graph.files_of(imported, path))
        )

    def _values_needed_by(self, path: str) -> Iterator[Part]:
        for part in self.graph.parts(path):
            if self.effects(part) & (CHANGES | Effect.SKIPS):
                yield from self._inputs(part, part.stub_inputs)
                # A helper may be handed a constant of the application's.
                if part.kind == "statement" or not part.effects & (CHANGES | Effect.SKIPS):
                    yield from (each for each in self.graph.named(part) if each.kind == "statement")
                direct = (each for each in self._helpers_of(part) if not self._is_test_code(each.path))
                helpers = closure(direct, self._helpers_of)
                for helper in (each for each in helpers if self.effects(each) & (CHANGES | Effect.SKIPS)):
                    yield from (helper, *self._inputs(helper, helper.stub_inputs))

    def shares_a_variable(self, part: Part, others: Iterable[Part]) -> bool:
        """Whether it names an environment variable that one of the others does, or that their conditions do."""
        return any(not self._variables_of(other).isdisjoint(part.words) for other in others)

    def _variables_of(self, part: Part) -> set[str]:
        if part not in self._variables:
            near = (part, *self._inputs(part, part.skip_inputs))
            self._variables[part] = {word for each in near for word in each.words if word.isupper()}
        return self._variables[part]

    def may_yield(self, stub: Stub) -> bool:
        """Whether it may go in only if the module isn't loaded yet."""
        parts = filter(None, (self.graph.part_at(step.place.path, step.place.line) for step in stub.trace))
        return any(
            part.effects & Effect.PROBES or any(use.endswith((".setdefault", ".delitem")) for use in part.uses)
            for part in parts
        )

    def asks_for(self, path: str, name: str, running: Iterable[Part] = ()) -> bool:
        """Whether a test file has a stub of that module or its package in mind, by itself or through its helpers.

        A patch that a test or a fixture undoes counts only while that is `running`.
        """
        if path not in self._stubbing_words:
            parts = self.graph.parts(path)
            lasting = (each for each in parts if each.kind != "function" or self.effects(each) & _FOR_GOOD)
            self._stubbing_words[path] = set[str]().union(*map(self._names_in_mind, lasting))
        words = self._stubbing_words[path].union(*(self._names_in_mind(each) for each in running if each.path == path))
        return any(f"{name}.".startswith(f"{word}.") or word.startswith(f"{name}.") for word in words)

    def _names_in_mind(self, part: Part) -> set[str]:
        if part not in self._in_mind:
            used = closure([part], self._helpers_of) if self.effects(part) & STUBBING else []
            texts = {text for each in used for text in each.words}
            if any(use.endswith((".split", ".splitlines")) for each in used for use in each.uses):
                texts = {word for text in texts for word in text.replace(",", " ").split()}
            self._in_mind[part] = texts
        return self._in_mind[part]

    def may_reload(self, path: str, module: str) -> bool:
        """Whether a test file has code that may run that module again."""
        used = closure(
            (part for part in self.graph.parts(path) if self.effects(part) & Effect.RELOADS), self._helpers_of
        )
        names = {step for part in used for each in (*part.uses, *part.words) for step in each.split(".")}
        imports = (each for part in self.graph.parts(path) for each in part.imports if each.bound in names)
        names.update(step for each in imports for step in (*each.module.split("."), each.member or ""))
        return module.rpartition(".")[2] in names

    def deciding_imports_in(self, part: Part) -> list[Part]:
        """What may decide whether a function gets to its imports."""
        return self._inputs(part, part.import_inputs) if part.import_inputs else []

    def may_reset(self, path: str, setter: Part) -> bool:
        """Whether a file names a global variable that the function sets, or another function that sets it."""
        self.interpreted.add(path)
        others = (part for part in self.graph.parts(setter.path) if part is not setter and part.sets & setter.sets)
        names = setter.sets.union(*(part.binds for part in others))
        spelt = (each for part in self.graph.parts(path) for each in (*part.uses, *part.words))
        return any(each.rpartition(".")[2] in names for each in spelt)

    # What the runs depend on.

    @property
    def seen(self) -> set[str]:
        return self.graph.reduced | self.graph.cut

    def seen_whole(self) -> set[str]:
        """The files in which any edit may matter."""
        broken = (path for path in self.seen if self.graph.imports_only(path) is None)
        return {*self.interpreted, *self.graph.entered, *broken, *(self.graph.cut - self.test_modules)}

    def outline_of_tests(self, path: str, *, with_names: bool) -> object:
        """All that is asked about a test module that isn't followed. `with_names`: by an `ImporterIndex` too."""
        parts, codebase = self.graph.parts(path), self.codebase
        imports = [(each, part.kind, part.effects) for part in parts for each in (*part.imports, *part.patched)]
        spelt = [codebase.spells(path, word) for word in ("pytest_plugins", "sys.path")]
        effects = self.effects_in(path) & (CHANGES | Effect.SKIPS)
        outline = (
            list(dict.fromkeys(imports)),
            spelt,
            effects,
            sorted(self._marks_in(path)),
            self._mark_arguments_in(path),
            [
                sorted(self.words_used_by(part))
                for part in parts
                if any(map(self.takes_modules, (part, *self._helpers_of(part))))
            ],
        )
        if not with_names:
            return outline
        named = (each for part in parts for each in self.named_in(part) if each.path != path)
        return outline, sorted({(each.path, each.first_line) for each in named})

    def takes_modules(self, part: Part) -> bool:
        """Out of `sys.modules`. Test code that also writes there is only making its own stubs."""
        return bool(part.takes_modules_at) and not (part.effects & Effect.WRITES and self._is_test_code(part.path))

    def named_in(self, part: Part) -> list[Part]:
        return [*self.graph.named(part), *self._fixtures_of(part)]


def _awaits_a_failed_import(part: Part) -> bool:
    return not part.uses.isdisjoint(("ImportError", "ModuleNotFoundError"))


def _only_bars(functions: Iterable[Part]) -> bool:
    """Whether an import function that they make seems to raise ImportError, and to make up no module."""
    uses = {use for part in functions for use in part.uses}
    raises = not uses.isdisjoint(("ImportError", "ModuleNotFoundError"))
    return raises and not any(use.endswith(("Mock", "ModuleType", "SimpleNamespace")) for use in uses)


def _is_test(part: Part) -> bool:
    return any(name.startswith("test") for name in part.binds)


def _is_fixture(part: Part) -> bool:
    return part.kind == "function" and any(use.endswith("fixture") for use in part.uses)


def _holds(package: str, path: str) -> bool:
    """Whether it is the `__init__.py` of a package around the file, and so has run before it."""
    return package.endswith("/__init__.py") and path.startswith(package.removesuffix("__init__.py"))
