"""What an import gives once code has changed `sys.modules` or `sys.meta_path`. No footprint shows that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from chroma_lint.engine.footprint import Footprint, Kind, package_of
from chroma_lint.engine.holdings import leads_to, search
from chroma_lint.engine.source import LOOK
from chroma_lint.engine.values import MISSING, Function, Module, Obj, Value, options
from chroma_lint.python.semantics.finder import files_by_dotted_name
from chroma_lint.python.semantics.objects import Class, Instance

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python


def imported_by(py: Python, footprint: Footprint) -> Iterator[Value]:
    table, wanted = py.imports.modules, py.it.wanted & py.it.reach.sites
    files = py.process.codebase.shared(files_by_dotted_name)
    for name in map(str, table.replaced.slots):
        if _may_import(footprint, name, own := files.get(name, ())):
            for module in options(table.slots.get(name, MISSING)):
                if _may_matter(py, module, own, wanted) or _may_be_changed(module, footprint):
                    members = module.slots.values() if isinstance(module, Module) else ()
                    yield from (module, *(each for each in members if not each.is_module))
    if footprint.has_any(Kind.IMPORTED):
        finders = (each for entry in py.imports.meta_path.items.all() for each in options(entry))
        yield from (each for each in finders if isinstance(each, (Class, Instance)) and leads_to(each, wanted))


def _may_matter(py: Python, module: Value, own_files: Sequence[str], wanted: int) -> bool:
    """Most are the very file that the name means, mocks, or fakes that only keep state of their own."""
    if type(module) is Module and module.path in py.process.codebase.files:
        return module.path not in own_files
    held: set[Value] = set()
    if search([module], held, until=wanted) & wanted:
        return True
    functions = (each for each in held if type(each) is Function and not each.closure.module.is_model)
    # Each is asked about, so that the set's order can't show in the journal.
    return sum(_has_effects(py, each) for each in functions) > 0


def _may_be_changed(module: Value, footprint: Footprint) -> bool:
    """For a fake that holds data."""
    is_made_up = type(module) is Instance or (type(module) is Module and not module.path)
    slots = dict.items(module.slots) if isinstance(module, Obj) and is_made_up else ()
    return any(
        footprint.has(Kind.ALTERS, key) or (held.is_container and footprint.uses[key] > LOOK)
        for key, held in slots
        if type(key) is str
    )


def _has_effects(py: Python, function: Function) -> bool:
    path = function.closure.module.path
    around = py.it.reach.facts_around(path, function.node.line)
    return not py.is_test_code(path) or any(each.changes_a_global or each.rebinds for each in around)


def _may_import(footprint: Footprint, name: str, files: Sequence[str]) -> bool:
    if footprint.has(Kind.IMPORTED, package_of(name)) or footprint.has(Kind.VARIABLE, name.rpartition(".")[2]):
        return True
    return any(footprint.has(Kind.LOADS, path) for path in files)
