"""Where a constructor, or the package that has it, goes somewhere that names don't follow."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from chroma_lint.chroma.javascript.picked_by_name import is_unmodelled
from chroma_lint.chroma.javascript.request_census import spelling_of
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.scan import HOLE
from chroma_lint.javascript.index.symbols import FileSymbols, Use, last_name, passed_on
from chroma_lint.javascript.syntax.invented import DYNAMIC_IMPORT
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

PACKAGE = "chromadb"
_CLIENT = f"{PACKAGE}.ChromaClient"
_DISTINCTIVE = ("ChromaClient", "CloudClient")
_OF_TESTS = ("assert", "chai", "console", "expect", "jest", "jasmine", "mocked", "sinon", "vi")
_ONLY_LOOKS = re.compile(r"expect|mocked|spyOn|any|instanceOf|to[A-Z]\w*|log")
"""Among the members of those."""


class References:
    """Their sites are no calls, so they show only where a run builds a client there or leaves them open."""

    def __init__(
        self,
        codebase: Codebase,
        described: Collection[str],
        is_constructor: Callable[[str], bool],
        packages: Collection[str],
        spells_package: Callable[[str], object],
    ) -> None:
        self._codebase, self._is_constructor, self._packages = codebase, is_constructor, packages
        self._described, self._spells_package = described, spells_package

    def at(self, file: FileSymbols, use: Use) -> Iterator[Site]:
        node, user = use.node, _user_of(use)
        symbols = (
            file.of(node, use.scope)
            if isinstance(node, (ir.Name, ir.Attribute, ir.Index, ir.Call, ir.Import))
            else set()
        )
        is_guess = isinstance(node, (ir.Name, ir.Attribute)) and file.is_guess(node, use.scope)
        if (
            (constructors := set(filter(self._is_constructor, symbols)))
            and not is_guess
            and not isinstance(node, (ir.Call, ir.Import))
        ):
            yield from [_reference(file.path, use, min(constructors))] if _escapes(use) else ()
        elif picked := self._picked_by(file, use, symbols):
            yield Site(Place(file.path, node.line), min(picked), is_call=False)
        elif (members := self._constructors_of(symbols)) and _is_handed_to_a_call(user):
            yield _reference(file.path, use, _CLIENT if PACKAGE in symbols else members[0])
        elif (name := self._name_taken_by(use, is_untraced=is_guess or not symbols)) and self._let_out:
            site = Site(Place(file.path, node.line), f"{PACKAGE}.{name}", is_call=False, named_at=self._let_out)
            yield from () if _is_an_entry_of_a_literal(file, node) else [site]

    def _picked_by(self, file: FileSymbols, use: Use, symbols: set[str]) -> Collection[str]:
        """What an expression may give without spelling it: `Chroma[method]`, `import(name)`, `new old.constructor`."""
        node = use.node
        if isinstance(node, ir.Index):
            return list(filter(self._is_constructor, file.of(node.target, use.scope)))
        if not isinstance(node, ir.Call):
            return ()
        if node.construct and isinstance(node.callee, ir.Attribute) and node.callee.name == "constructor":
            return [_CLIENT] if self._spells_package(file.path) and last_name(node.callee.target) != "this" else ()
        if last_name(node.callee) == DYNAMIC_IMPORT and not symbols:
            return self.wrappers_named_in(file.path)
        return set(filter(is_unmodelled, symbols)).difference(self._packages) if symbols and _escapes(use) else ()

    def wrappers_named_in(self, path: str) -> list[str]:
        """The constructors whose module fits a string of a file that imports by computed names, and isn't imported."""
        scan = self._codebase.scan(path)
        if not scan.loads_by_computed_name:
            return []
        patterns = [text.replace(HOLE, "*") for text in scan.texts if text[:1] == "@" and "/" in text]
        modules = (name for name in self._packages if name not in scan.imports)
        fitting = [name for name in modules if any(fnmatchcase(name, each) for each in patterns)]
        return self._constructors_of(fitting)

    def _constructors_of(self, modules: Collection[str]) -> list[str]:
        return sorted(name for name in self._described if name.rpartition(".")[0] in modules) if modules else []

    def _name_taken_by(self, use: Use, *, is_untraced: bool) -> str | None:
        """That of a constructor, which it may take from a package that no name shows."""
        node, user = use.node, _user_of(use)
        around = user.around.node if user.around else None
        if isinstance(node, ir.Attribute) and is_untraced:
            is_kept = _escapes(use) or (isinstance(around, (ir.Assign, ir.Bind)) and user.node is around.value)
            return node.name if is_kept and node.name in _DISTINCTIVE else None
        if isinstance(node, ir.Index) and (pattern := spelling_of(node.key)).strip("*").endswith("Client"):
            return next((name for name in _DISTINCTIVE if is_untraced and fnmatchcase(name, pattern)), None)
        is_a_name = (
            isinstance(node, ir.Constant) and node.value in _DISTINCTIVE and isinstance(around, (ir.Argument, ir.Entry))
        )
        is_a_key = isinstance(around, ir.Entry) and around.key is node
        return spelling_of(node) if is_a_name and not is_a_key and not _is_for_the_tests(user) else None

    @cached_property
    def _let_out(self) -> tuple[Place, ...]:
        """The definitions that may have a whole package as a value, and so give it to others."""
        found: list[Place] = []
        for path in filter(self._spells_package, self._codebase.sources("javascript")):
            outline = unit.outline if (unit := self._codebase.unit(path)) else ()
            imports = (each for part in outline for each in part.facts.imports if each.member is None)
            whole = {each for each in imports if each.module in self._packages}
            computes = any(part.facts.computes_imports for part in outline)
            for part in outline:
                has_it = any(each in part.facts.imports or each.bound in part.facts.variables for each in whole)
                if has_it or ((part.facts.calls or computes) and not whole and PACKAGE in part.mentions):
                    found.append(Place(path, part.last_line))
        return tuple(found)


def _is_an_entry_of_a_literal(file: FileSymbols, node: ir.Node) -> bool:
    """If that is a constructor, it has a site where it is put in."""
    if not isinstance(node, ir.Attribute) or not isinstance(node.target, ir.Name):
        return False
    holder, nodes = node.target.name, [use.node for use in file.uses]
    if any(each.name == holder for part in nodes if isinstance(part, ir.Function) for each in part.parameters):
        return False
    values = [
        each.value for each in nodes if isinstance(each, (ir.Assign, ir.Bind)) and last_name(each.target) == holder
    ]
    keys = [
        [entry.key.value if isinstance(entry.key, ir.Constant) else None for entry in each.entries]
        for each in values
        if isinstance(each, ir.Mapping)
    ]
    return len(values) == len(keys) == 1 and node.name in keys[0] and None not in keys[0]


def _user_of(use: Use) -> Use:
    """The outermost expression that has its value."""
    while use.around is not None and use.node in passed_on(use.around.node):
        use = use.around
    return use


def _call_given(use: Use) -> ir.Call | None:
    is_argument = use.around is not None and isinstance(use.around.node, ir.Argument)
    outer = use.around.around if use.around and is_argument else None
    return outer.node if outer is not None and isinstance(outer.node, ir.Call) else None


def _is_handed_to_a_call(use: Use) -> bool:
    return _call_given(use) is not None and not _is_for_the_tests(use)


def _is_for_the_tests(use: Use) -> bool:
    """Whether it is an argument of a mock, an assertion or a test's declaration."""
    call = _call_given(use)
    return call is not None and _head_of(call.callee) in (*_OF_TESTS, "describe", "it", "test", "mock", "sandbox", "t")


def _head_of(callee: ir.Node) -> str | None:
    while isinstance(callee, (ir.Attribute, ir.Call)):
        callee = callee.target if isinstance(callee, ir.Attribute) else callee.callee
    return last_name(callee)


def _escapes(use: Use) -> bool:
    """Whether a reference goes where names don't follow: into a container, a property, a call or a result."""
    use = _user_of(use)
    if use.around is None:
        return False
    user, outer = use.around.node, use.around.around
    if isinstance(user, ir.Argument) and outer is not None:
        if isinstance(outer.node, ir.Call):
            return not _only_looks(outer.node.callee)
        return not isinstance(outer.node, ir.Class)
    if isinstance(user, ir.Entry) and outer is not None and outer.around is not None:
        return not _is_export(outer.around.node)
    if isinstance(user, ir.Assign):
        return use.node is user.value and not isinstance(user.target, ir.Name) and not _is_export(user)
    return isinstance(user, (ir.Return, ir.Yield)) or (isinstance(user, ir.Operation) and user.operator == "define")


def _only_looks(callee: ir.Node) -> bool:
    return _head_of(callee) in _OF_TESTS and _ONLY_LOOKS.fullmatch(last_name(callee) or "") is not None


def _reference(path: str, use: Use, constructor: str) -> Site:
    """It stands at the call that is handed it, if there is one, so that a run can watch that call."""
    outer = use.around
    while outer is not None and isinstance(outer.node, (ir.Argument, ir.Entry, ir.Mapping, ir.Sequence)):
        outer = outer.around
    if outer is None or not isinstance(call := outer.node, ir.Call):
        return Site(Place(path, use.node.line), constructor, is_call=False)
    return Site(Place(path, call.line, call.column), constructor, is_call=False, spelling=last_name(call.callee))


def _is_export(node: ir.Node) -> bool:
    target = node.target if isinstance(node, (ir.Assign, ir.Bind)) else None
    return isinstance(target, ir.Attribute) and "exports" in (target.name, last_name(target.target))
