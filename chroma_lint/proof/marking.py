"""The marks that one definition adds to a footprint."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from chroma_lint.engine.footprint import TRAIT_BITS, Kind, Marks, Trait, package_of
from chroma_lint.engine.source import ANY_NAME, NO_FACTS, Definition, Facts, Import, names
from chroma_lint.proof.file_names import File
from chroma_lint.proof.linker import Linker

OtherTargets = Callable[[str, Definition, Facts, Collection[str]], int]
"""Is given a file, a definition in it, its facts by the libraries' own names, and the names that it imports of them."""
_MAX_RE_EXPORTS = 6
"""It ends a circle of imports."""
_LIST_FILES = names("glob rglob iglob walk listdir scandir iterdir walk_packages iter_modules readdir readdirSync")


class Marking:
    def __init__(
        self,
        linker: Linker,
        marks: Marks,
        file: Callable[[str], File],
        targets: Mapping[str, Sequence[tuple[int, int]]],
        other_targets: OtherTargets,
    ) -> None:
        """`targets` has each file's lines with their bits."""
        self._linker, self._marks, self._file = linker, marks, file
        self._targets, self._other_targets = targets, other_targets

    def _lists_files(self, path: str) -> bool:
        definitions = self._file(path).definitions if self._linker.is_test_code(path) else ()
        return any(not each.facts.calls.isdisjoint(_LIST_FILES) for each in definitions)

    def _of_libraries(self, spelt: Import, path: str, dotted: Collection[str], depth: int = 0) -> Iterator[Import]:
        """The import itself, or those of libraries that a file of the project passes on under its name."""
        if not (homes := self._linker.files(spelt.module, path)):
            yield spelt
        chains = (name.split(".")[:2] for name in dotted if name.startswith(f"{spelt.bound}."))
        taken = {spelt.member: spelt.bound} if spelt.member else {steps[1]: ".".join(steps) for steps in chains}
        for home in homes if depth < _MAX_RE_EXPORTS else ():
            for name, bound in taken.items():
                for each in self._file(home).imports.get(name, ()):
                    yield from self._of_libraries(each._replace(bound=bound), home, (), depth + 1)

    def of_strings(self, path: str, definition: Definition) -> int:
        return self._other_targets(path, definition, NO_FACTS, ()) << TRAIT_BITS

    def of(self, path: str, definition: Definition) -> int:
        facts, file, mark, linker = definition.facts, self._file(path), self._marks.bit, self._linker
        imports = [each for name in facts.variables for each in file.imports.get(name, ())]
        imports += [] if definition.kind == "import" else facts.imports
        mockable = () if linker.globals_are_variables else imports
        homes = {home for each in mockable for home in linker.files(each.module, path)}
        imports = [library for each in imports for library in self._of_libraries(each, path, facts.dotted)]
        library = {name for each in imports for name in _names_in(each)}
        spelt_out = _by_own_names(facts, imports)
        bits = linker.traits(path, spelt_out, library)
        # Whoever gets a library's module from a skipped call would take it for plain data.
        modules = {each.bound for each in imports if each.member is None} if linker.globals_are_variables else set()
        bits |= Trait.ALTERS_PROCESS if modules & facts.handed_on else 0
        writes_any = bits & Trait.COMPUTES_NAMES or (facts.computes_names and not facts.only_reads_names)
        bits |= Trait.COMPUTES_NAMES if facts.computes_names else 0
        bits |= Trait.RUNS_TEXT if facts.runs_text else 0
        bits |= Trait.LOADS_ANYTHING if facts.computes_imports or (facts.runs_text and linker.is_test_code(path)) else 0
        bits |= Trait.TRIES_ANY_FILE if bits & Trait.LOADS_ANYTHING and self._lists_files(path) else 0
        patches_a_library = any(each.bound in facts.assigns_below for each in imports)
        bits |= Trait.LASTS if facts.sees_own_module or patches_a_library else 0
        of_a_statement = facts.rebinds_later.union(facts.rebinds & file.imports.keys())
        if rebinds := of_a_statement if definition.kind == "statement" else facts.rebinds:
            bound_here = {each.bound for each in facts.imports}
            reaches_out = any(name in file.imports or name in bound_here or file.is_class(name) for name in rebinds)
            bits |= Trait.REBINDS | (Trait.LASTS if reaches_out else 0)
        for line, bit in self._targets.get(path, ()):
            bits |= bit << TRAIT_BITS if definition.first_line <= line <= definition.last_line else 0
        if definition.kind != "import":
            bits |= self._other_targets(path, definition, spelt_out, library) << TRAIT_BITS
        named = {
            Kind.VARIABLE: facts.variables,
            Kind.ATTRIBUTE: facts.attributes,
            Kind.STORES: facts.stores - facts.fills | ({ANY_NAME} if writes_any else set()),
            Kind.REBINDS: rebinds,
            Kind.EXPOSES: facts.exposes,
            Kind.OPENS: facts.opens,
            Kind.FILLS: facts.fills,
            Kind.ALTERS: facts.alters - facts.fills,
            Kind.CALLED_ON: facts.called_on,
            Kind.IMPORTED: {package_of(each.module) for each in imports} | homes,
            Kind.LIBRARY: {package_of(each.module) for each in imports if linker.may_keep_code(each.module)},
        }
        for kind, spelt_names in named.items():
            for name in spelt_names:
                bits |= mark(kind, name)
        for name in rebinds:
            kind = Kind.FILLED if name in facts.fills else Kind.ASSIGNED
            bits |= mark(kind, f"{path}:{name}") if name in facts.stores else 0
        for spelt in facts.imports:
            loaded = (
                *linker.loaded_with(spelt.module, path),
                *linker.submodules(spelt.module, spelt.member or "", path),
            )
            for home in loaded:
                bits |= mark(Kind.LOADS, home)
        for text in facts.strings:
            named_files = [home for home, _ in linker.named_by(text, path)]
            for home in (*named_files, *linker.loaded_with(text.partition(":")[0], path)) if named_files else ():
                bits |= mark(Kind.LOADS, home)
        return int(bits)


def _by_own_names(facts: Facts, imports: Collection[Import]) -> Facts:
    """With `sys.executable` among the dotted names, whatever the file calls either."""
    found = set[str]()
    for each in imports:
        own = ".".join(filter(None, (each.module, each.member)))
        if own != each.bound:
            members = (name.removeprefix(each.bound) for name in facts.dotted if name.startswith(f"{each.bound}."))
            found.update(own + rest for rest in ("", *members))
    return facts._replace(dotted=facts.dotted | found) if found else facts


def _names_in(spelt: Import) -> list[str]:
    return [spelt.module.removeprefix("node:").partition(".")[0], spelt.member or ""]
