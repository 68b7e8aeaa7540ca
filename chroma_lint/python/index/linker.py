"""Where Python's names lead."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition, Facts, Import, names
from chroma_lint.python.index.heirs import ANY_CLASS, known_to_their_bases
from chroma_lint.python.index.inner_functions import inner_functions
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.protocols import Protocols
from chroma_lint.python.index.rows import ORMS, row_methods
from chroma_lint.python.index.starters import STARTING_WORDS, names_a_starter
from chroma_lint.python.index.syntax_trees import syntax_tree
from chroma_lint.python.index.traits import RUN_MODULES, traits_of
from chroma_lint.python.libraries.registry import models
from chroma_lint.python.semantics.finder import declared_entry_points
from chroma_lint.python.semantics.library import KNOWN_FAMILIES
from chroma_lint.python.semantics.named_code import RESTORE_OBJECTS

_ONLY_WRAP = names(
    "abc contextlib dataclasses enum functools pydantic pytest typing typing_extensions unittest "
    "property staticmethod classmethod"
)
_ROUTERS = names("fastapi.APIRouter fastapi.FastAPI flask.Blueprint flask.Flask typer.Typer")
_ASK_A_CLASS, _A_PROTOCOL = names("isinstance issubclass"), "(a protocol)"
_CALLED_BY = {
    "pickle": RESTORE_OBJECTS,
    **dict.fromkeys(_ASK_A_CLASS, ("__instancecheck__", "__subclasscheck__", "__subclasshook__")),
}
"""The methods that a library or a built-in function may call, of any class."""
_MAX_MEMBER_STEPS = 2


class PythonLinker:
    globals_are_variables = True

    def __init__(self, codebase: Codebase, is_test_code: Callable[[str], bool] = lambda path: False) -> None:
        self._codebase, self.is_test_code = codebase, is_test_code
        self._loads = codebase.shared(PythonLoads)
        self._module = cache(self._loads.module)
        self._inner = cache(lambda path: inner_functions(syntax_tree(codebase, path)))
        self._starters = cache(self._find_starters)
        self._unimported = cache(self._find_unimported)
        self._registered = cache(lambda package: tuple(self._find_registered(package)))
        self._named = cache(lambda text, path: tuple(self._find_named(text, path)))

    def files(self, module: str, importer: str) -> Sequence[str]:
        return self._module(module, importer)

    def loaded_with(self, module: str, importer: str) -> Iterable[str]:
        return self._loads.imported(module, importer)

    def submodules(self, module: str, name: str, importer: str) -> Sequence[str]:
        if not name or not (module or importer.endswith("__init__.py")):
            return ()
        return self._module(f"{module}{name}" if module.endswith(".") else f"{module}.{name}", importer)

    def held_by_package(self, package: str, user: str, *, by_any_name: bool) -> Iterable[str]:
        """A test mostly hands a package to a patch. To count all below it would have most tests lead everywhere."""
        inside, is_any = self._loads.inside(package), by_any_name or not self.is_test_code(user)
        return inside if is_any or not inside else sorted(set(inside).intersection(self._loads(user)))

    def stand_ins(self, name: str) -> Sequence[str]:
        return ("__getattr__",)

    def named_by(self, text: str, path: str) -> Iterable[tuple[str, str | None]]:
        return self._named(text, path)

    def _find_named(self, text: str, path: str) -> Iterator[tuple[str, str | None]]:
        for entry in self._codebase.shared(declared_entry_points):
            if entry.group == text != entry.target:
                yield from self._find_named(entry.target, path)
        steps = text.replace(":", ".").split(".")
        if all(step.isidentifier() for step in steps):
            for count in range(len(steps), max(len(steps) - _MAX_MEMBER_STEPS - 1, 0), -1):
                if found := self._module(".".join(steps[:count]), path):
                    yield from ((file, steps[count] if count < len(steps) else None) for file in found)
                    return

    def loaded_otherwise(self, path: str, facts: Facts) -> Iterable[str]:
        uses = facts.calls | facts.variables
        imports = (each for each in self._starters(path) if each.bound in uses)
        imported = {name for each in imports for name in _words_of(each)}
        uses |= imported
        may_load = (
            facts.computes_imports
            or facts.runs_text
            or any(map(_may_be_command, facts.strings))
            or not uses.isdisjoint(RUN_MODULES)
            or names_a_starter(facts, imported)
        )
        may_load = may_load or uses | facts.attributes >= {"pytest", "main"}
        return self._unimported(path) if may_load or self._loads.enters_by_url(path) else ()

    def _find_starters(self, path: str) -> set[Import]:
        """Its imports of what may start a process, under whatever name."""
        outline = unit.outline if (unit := self._codebase.unit(path)) else ()
        imports = (each for definition in outline for each in definition.facts.imports)
        return {each for each in imports if not _words_of(each).isdisjoint((*STARTING_WORDS, *RUN_MODULES, "pytest"))}

    def _find_unimported(self, path: str) -> tuple[str, ...]:
        """What the file may load that none of its imports and dotted names stands for."""
        scan, loads = self._codebase.scan(path), self._loads
        spelt = {file for name in scan.imports for file in loads.imported(name, path)}
        dotted = (text for text in scan.strings if not text.endswith(".py"))
        spelt.update(file for text in dotted for file, _ in self._named(text, path))
        packages = (file for file in loads(path) if file.endswith("__init__.py"))
        spelt.update(() if scan.loads_by_computed_name else packages)
        return tuple(file for file in dict.fromkeys(loads(path)) if file not in spelt and file != path)

    def registered_with(self, module: str) -> Iterable[tuple[str, int]]:
        return self._registered(module.partition(".")[0])

    def inner_functions(self, path: str, line: int) -> Sequence[Definition]:
        return self._inner(path).get(line, ())

    def run_by_built_ins(self, path: str, facts: Facts) -> Iterable[str]:
        may_ask_protocol = bool(facts.classes_asked) and self._codebase.shared(Protocols).may_be_asked(path, facts)
        return (*facts.calls & _ASK_A_CLASS, *([_A_PROTOCOL] if may_ask_protocol else []))

    def _find_registered(self, package: str) -> Iterator[tuple[str, int]]:
        if package == _A_PROTOCOL:
            yield from self._codebase.shared(Protocols).properties
            return
        hooks = _CALLED_BY.get(package, ())
        for path in self._codebase.sources("python") if hooks else ():
            if self._codebase.spells_any(path, hooks):
                outline = unit.outline if (unit := self._codebase.unit(path)) else ()
                methods = (each for each in enumerate(outline) if each[1].kind == "method")
                yield from ((path, position) for position, each in methods if each.defines[0] in hooks)
        for same_name in self._codebase.shared(row_methods).values() if package in ORMS else ():
            yield from ((each.path, each.position) for each in same_name)
        if hooks or not models().is_unknown(package) or self.only_wraps(package):
            return
        for path in self._codebase.sources("python"):
            scan = self._codebase.scan(path)
            is_imported = any(name.partition(".")[0] == package for name in scan.imports)
            may_extend = is_imported and not package.startswith(KNOWN_FAMILIES) and any(scan.bases)
            if may_extend or package in scan.decorating:
                outline = unit.outline if (unit := self._codebase.unit(path)) else ()
                imports = (each for definition in outline for each in definition.facts.imports)
                same_package = (each for each in imports if each.module.partition(".")[0] == package)
                # A package of the project's own is asked about if one of its modules is missing.
                bound = {each.bound for each in same_package if not self._module(each.module, path)}
                for position, definition in enumerate(outline):
                    if definition.facts.is_decorated and not bound.isdisjoint(definition.defines[1:]):
                        yield path, position
                    elif may_extend and definition.kind == "class" and not bound.isdisjoint(definition.facts.variables):
                        name = definition.defines[0]
                        yield from ((path, index) for index, each in enumerate(outline) if each.owner == name)

    def is_known_to_its_base(self, header: Definition) -> bool:
        found = self._codebase.shared(known_to_their_bases)
        return header.defines[0] in found or (ANY_CLASS in found and bool(header.facts.variables))

    def may_keep_code(self, module: str) -> bool:
        return models().is_unknown(module.partition(".")[0])

    def only_wraps(self, module: str) -> bool:
        return module.partition(".")[0] in _ONLY_WRAP

    def is_a_router(self, imported: Import) -> bool:
        return f"{imported.module.partition('.')[0]}.{imported.member}" in _ROUTERS

    def traits(self, path: str, facts: Facts, library_names: Collection[str]) -> int:
        return traits_of(self._codebase, path, facts, library_names, is_of_tests=self.is_test_code(path))


def _words_of(spelt: Import) -> set[str]:
    return {spelt.module.partition(".")[0], spelt.member or ""}


def _may_be_command(text: str) -> bool:
    return (text.endswith(".py") and text[:-3].strip(".") != "") or text == "-m"
