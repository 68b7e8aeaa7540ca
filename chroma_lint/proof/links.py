"""The edges of the reach graph: what each definition and each variable leads to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from itertools import islice
from operator import or_
from typing import NamedTuple

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import TRAIT_BITS, Kind, Marks, Trait
from chroma_lint.engine.source import Definition, Facts, Import
from chroma_lint.proof.file_names import File
from chroma_lint.proof.linker import Linker
from chroma_lint.proof.marking import Marking, OtherTargets


class Code(NamedTuple):
    """A definition, by its position in the file's outline."""

    path: str
    position: int


class Inner(NamedTuple):
    """The functions that start on a line inside a definition. What they find in their closures isn't known here."""

    around: Code
    line: int


class Variable(NamedTuple):
    """With "" for a name, all of the file."""

    path: str
    name: str


class Held(NamedTuple):
    """A variable whose value is let out. Even a function or a module can then be changed. See `Kind.GLOBAL`."""

    path: str
    name: str
    is_let_out: bool = True
    """As a tuple, it mustn't equal a `Variable`."""


class Alias(NamedTuple):
    """A variable that an annotation names. It leads on only if it is no class, as with `Annotated[Db, Depends(f)]`."""

    path: str
    name: str
    kind: str = "alias"
    """As a tuple, it mustn't equal another node."""


class Registry(NamedTuple):
    """All that a library's decorators were given. Thousands of users share this one node, rather than its edges."""

    package: str


class Spelt(NamedTuple):
    """Code that a global's value may come from, of which only the strings count. One may be a command."""

    node: Code | Variable


Node = Code | Inner | Variable | Held | Alias | Registry | Spelt
_NO_FILES = frozenset[Variable]()
_KEPT_NODES = 16_384
"""Each is asked for twice at most, and in a large project its marks take kilobytes."""


class Links:
    def __init__(
        self,
        codebase: Codebase,
        linker: Linker,
        marks: Marks,
        targets: Mapping[str, Sequence[tuple[int, int]]],
        other_targets: OtherTargets,
    ) -> None:
        """`targets` has each file's lines with their bits."""
        self._codebase, self._linker, self._marks = codebase, linker, marks
        self._targets, self._marking = targets, Marking(linker, marks, self.file, targets, other_targets)
        self._files: dict[str, File] = {}
        self.expand = lru_cache(maxsize=_KEPT_NODES)(self._marks_and_successors)

    def file(self, path: str) -> File:
        if path not in self._files:
            unit = (
                self._codebase.unit(path)
                if path in self._codebase.files and self._codebase.project.is_source(path)
                else None
            )
            self._files[path] = File(unit.outline if unit else ())
        return self._files[path]

    def _marks_and_successors(self, node: Node) -> tuple[int, Sequence[Node]]:
        bits, successors = self._expand(node)
        return bits, tuple(dict.fromkeys(successors))

    def expand_for_a_run(self, node: Node) -> tuple[int, Sequence[Node]]:
        """A run can look at what a global holds. Of the statement that filled it, only a command counts."""
        bits, successors = self.expand(node)
        if isinstance(node, Code):
            definition = self.file(node.path).definitions[node.position]
            is_narrower = definition.facts.only_in_decorators or definition.facts.own_attributes is not None
            return bits, list(self._from_code(node.path, _when_called(definition))) if is_narrower else successors
        if not isinstance(node, Variable) or not node.name or not self._linker.globals_are_variables:
            return bits, successors
        definitions = self.file(node.path).definitions
        fills = (each for each in successors if isinstance(each, Code) and definitions[each.position].owner is None)
        left_out = {each for each in fills if definitions[each.position].kind == "statement"}
        return bits, [Spelt(each) if each in left_out else each for each in successors]

    def _expand_spelt(self, node: Code | Variable) -> tuple[int, Sequence[Node]]:
        named = (each for each in self.expand(node)[1] if isinstance(each, Code | Variable))
        successors = [Spelt(each) for each in named if isinstance(each, Code) or each.name]
        if isinstance(node, Variable):
            return 0, successors
        return self._marking.of_strings(node.path, self.file(node.path).definitions[node.position]), successors

    def _expand(self, node: Node) -> tuple[int, Iterable[Node]]:
        if isinstance(node, Code):
            definition = self.file(node.path).definitions[node.position]
            return self._marking.of(node.path, definition), self._from_code(node.path, definition)
        if isinstance(node, Inner):
            path, inner = node.around.path, list(self._inner(node))
            bits = reduce(or_, (self._marking.of(path, each) for each in inner), 0)
            return bits, (successor for each in inner for successor in self._from_code(path, each))
        if isinstance(node, Held):
            return self._marks.bit(Kind.GLOBAL, f"{node.path}:{node.name}"), self._behind_name(node)
        if isinstance(node, Alias):
            return 0, self._behind_name(node)
        if isinstance(node, Registry):
            return 0, (Code(*registered) for registered in self._linker.registered_with(node.package))
        if isinstance(node, Spelt):
            return self._expand_spelt(node.node)
        return self._variable(node.path, node.name) if node.name else self._whole_file(node.path)

    def _inner(self, node: Inner) -> Iterator[Definition]:
        """Each with the imports that it takes from the function around it."""
        around = self.file(node.around.path).definitions[node.around.position]
        for each in self._linker.inner_functions(node.around.path, node.line):
            facts = each.facts
            taken = (spelt for spelt in around.facts.imports if spelt.bound.partition(".")[0] in facts.variables)
            yield replace(each, mentions=around.mentions, facts=facts._replace(imports=(*facts.imports, *taken)))

    def runs_on_load(self, path: str, definition: Definition) -> bool:
        """Whether loading the file may run it, or hand it to something that no variable of the file stands for."""
        facts, file = definition.facts, self.file(path)
        if any(self._is_the_projects(path, name) for name in facts.called_when_defined):
            return True
        if definition.kind in ("function", "method", "class"):
            return definition.kind == "class" or self._is_handed_to_a_decorator(path, definition)
        changes_others = not file.imports.keys().isdisjoint(definition.defines) and definition.kind == "statement"
        has_effects = facts.calls or facts.imports or changes_others or facts.rebinds
        return facts.may_run_code or (not definition.is_main_block and bool(has_effects))

    def _is_handed_to_a_decorator(self, path: str, definition: Definition) -> bool:
        """Other than one that only wraps it, or that keeps it in a router of this file."""
        file = self.file(path)
        decorators = [name for name in definition.defines[1:] if not self._holds_a_router(path, name)]
        imports = [each for name in decorators for each in file.imports.get(name, [Import(name, name)])]
        linker = self._linker
        only_wrap = all(linker.only_wraps(each.module) and not linker.files(each.module, path) for each in imports)
        # A `partial` stands for whatever function it holds.
        is_registered = not only_wrap or "partial" in definition.mentions
        return definition.facts.is_decorated and (is_registered or not path.endswith(".py"))

    def _holds_a_router(self, path: str, name: str) -> bool:
        file = self.file(path)
        binding = (file.definitions[each] for each in file.bound.get(name, ()))
        statements = [each.facts for each in binding if each.kind == "statement"]
        if len(statements) != 1 or file.declares(name):
            return False
        called = statements[0].calls & statements[0].variables
        imports = (each for callee in called for each in file.imports.get(callee, ()))
        is_ours = any(self._is_the_projects(path, each) for each in called)
        return not is_ours and any(map(self._linker.is_a_router, imports))

    def _is_the_projects(self, path: str, name: str) -> bool:
        """A statement that only calls it doesn't make it so."""
        file = self.file(path)
        imports = file.imports.get(name) or file.imports.get("*", [])
        binding = (file.definitions[each] for each in file.bound.get(name, ()))
        is_bound = any(each.kind != "statement" or name not in each.facts.calls for each in binding)
        return is_bound or any(self._linker.files(each.module, path) for each in imports)

    def _whole_file(self, path: str) -> tuple[int, Iterable[Node]]:
        file, bits = self.file(path), 0
        for _, bit in self._targets.get(path, ()):
            bits |= bit << TRAIT_BITS
        nodes: list[Node] = [Code(path, position) for position in range(len(file.definitions))]
        nodes += [Variable(path, name) for name in (*file.bound, *file.imports) if name not in ("", "*")]
        stars = (home for each in file.imports.get("*", ()) for home in self._linker.files(each.module, path))
        nodes += [Variable(home, "") for home in stars]
        return bits | (Trait.LOADS_ANYTHING if path in self._codebase.unreadable else 0), nodes

    def _variable(self, path: str, name: str) -> tuple[int, Iterable[Node]]:
        file = self.file(path)
        if not file.definitions:
            return 0, [Variable(path, "")]
        binding = file.bound.get(name, [])
        nodes: list[Node] = [Code(path, position) for position in (*binding, *file.members.get(name, ()))]
        holds_state = any(_may_hold_state(file.definitions[position]) for position in binding)
        for each in file.imports.get(name, ()):
            homes = self._linker.files(each.module, path)
            nodes += [Variable(home, each.member) for home in homes if each.member is not None]
            is_elsewhere = each.member is not None and all(self._lacks(home, each.member) for home in homes)
            holds_state = holds_state or is_elsewhere
        if not file.declares(name):
            stars = (home for each in file.imports.get("*", ()) for home in self._linker.files(each.module, path))
            nodes += [Variable(home, name) for home in stars]
            nodes += [Code(path, each) for each in file.filling if file.definitions[each].kind == "statement"]
        holds_state = holds_state or name in file.rebound or bool(file.filling)
        return self._marks.bit(Kind.GLOBAL, f"{path}:{name}") if holds_state else 0, nodes

    def _lacks(self, home: str, name: str) -> bool:
        """Only a run shows what the file then gives under that name."""
        if not self._linker.globals_are_variables:
            return False
        file = self.file(home)
        return not (name in file.bound or name in file.imports or self._linker.submodules("", name, home))

    def _member(self, home: str, name: str) -> Iterator[Node]:
        """What another file gets under that name."""
        file = self.file(home)
        yield Variable(home, name)
        if self._lacks(home, name):
            # It may have handed itself to code that fills it, or that puts another in its place.
            naming = (index for index, each in enumerate(file.definitions) if "__name__" in each.facts.variables)
            yield from (Code(home, index) for index in naming if file.is_run_on_import(index))
        if (
            not file.declares(name)
            and not self._linker.submodules("", name, home)
            and (name not in file.bound or not home.endswith(".py"))
        ):
            yield from (Variable(home, each) for each in self._linker.stand_ins(name) if each in file.bound)

    def _from_code(self, path: str, definition: Definition) -> Iterator[Node]:
        facts, file = definition.facts, self.file(path)
        local = [] if definition.kind == "import" else facts.imports
        for name in facts.variables:
            yield Variable(path, name)
            if name in facts.exposes and file.declares(name):
                yield Held(path, name)
            for each in (*self._imports_of(path, name), *(each for each in local if each.bound == name)):
                yield from self._through_import(path, each, facts)
        for each in local:
            if each.bound in ("", "*"):
                for home in self._linker.files(each.module, path):
                    yield Variable(home, "")
                    yield from [] if each.bound else [Held(home, "")]
        for each in facts.imports:
            # Importing a name is enough to have a module make it up.
            for home in self._linker.files(each.module, path) if each.member and path.endswith(".py") else ():
                yield from islice(self._member(home, each.member or ""), 1, None)
            if definition.kind == "import" and definition.owner:  # It becomes a member of the class.
                yield from (Variable(home, each.member or "") for home in self._linker.files(each.module, path))
                yield from (Variable(home, "") for home in self._modules_of(each, path, _NO_FILES))
        if definition.kind == "class" and (
            self._linker.is_known_to_its_base(definition) or self._is_handed_to_a_decorator(path, definition)
        ):
            yield Variable(path, definition.owner or definition.defines[0])
        for variable in self._annotated(path, definition):
            yield variable if facts.called_when_defined else Alias(*variable)
        yield from map(Registry, self._linker.run_by_built_ins(path, facts))
        for text in facts.strings:
            for home, named in self._linker.named_by(text, path):
                yield from self._member(home, named) if named else [Variable(home, "")]
        yield from (Variable(other, "") for other in self._linker.loaded_otherwise(path, facts))
        if facts.computes_imports or facts.runs_text or facts.sees_own_module:
            yield Variable(path, "")
            imports = (each for bound in file.imports.values() for each in bound)
            yield from (Variable(home, "") for each in imports for home in self._modules_of(each, path, _NO_FILES))
        in_class = facts.attributes | facts.variables if facts.may_run_code else facts.attributes
        for position in file.members.get(definition.owner or "".join(definition.defines[:1]), ()):
            member = file.definitions[position]
            if definition.kind == "class":
                yield from [Code(path, position)] if member.kind == "statement" else []
            elif definition.owner and (facts.computes_names or not in_class.isdisjoint(member.defines[:1])):
                yield Code(path, position)

    def _annotated(self, path: str, function: Definition) -> Iterator[Variable]:
        """What its parameters' annotations name."""
        spelt, file = function.facts.annotations, self.file(path)
        for name in (each for each in spelt if "." not in each):
            yield Variable(path, name)
            for each in file.imports.get(name, ()):
                nodes = self._through_import(path, each, Facts(dotted=spelt))
                yield from (node for node in nodes if isinstance(node, Variable))

    def _behind_name(self, node: Held | Alias) -> Iterator[Node]:
        """A framework may build what a function's annotations name if it is handed the function, or finds an alias."""
        file, is_held = self.file(node.path), isinstance(node, Held)
        for each in file.imports.get(node.name, ()):
            homes = self._linker.files(each.module, node.path) if each.member else ()
            yield from (node._replace(path=home, name=each.member or "") for home in homes)
        if is_held:
            for position in file.bound.get(node.name, ()):
                yield from self._annotated(node.path, file.definitions[position])
        elif file.has_own_variable(node.name):
            yield Variable(node.path, node.name)

    def _through_import(self, path: str, spelt: Import, facts: Facts) -> Iterator[Node]:
        if facts.calls and not self._linker.files(spelt.module, path):
            yield Registry(spelt.module)
        if spelt.member is not None:
            for home in self._linker.files(spelt.module, path):
                yield from self._member(home, spelt.member)
                yield from [Held(home, spelt.member)] if spelt.bound in facts.exposes else []
        pending = [(home, spelt.bound) for home in self._modules_of(spelt, path, _NO_FILES)]
        pending += self._behind_namespaces(path, spelt, facts)
        if spelt.bound in facts.aliased or spelt.bound in facts.exposes:
            pending += ((home, spelt.bound) for home, _ in self._imported_below(path, spelt.bound))
        for home, chain in pending:
            name = chain.rpartition(".")[2]
            is_picked_from = name in facts.opens and facts.computes_names
            if name in facts.exposes or name in facts.calls or name in facts.aliased or is_picked_from:
                for each in (home, *self._linker.held_by_package(home, path, by_any_name=facts.computes_names)):
                    yield from (Variable(each, ""), Held(each, ""))
            for member, longer in _members_used(facts, chain):
                yield from self._member(home, member)
                yield from [Held(home, member)] if member in facts.exposes else []
                pending += [(each, longer) for each in self._modules_in(home, member, _NO_FILES)]
                pending += [(each, f"{chain}.{name}") for each, name in self._imported_below(home, member)]

    def _imported_below(self, path: str, package: str) -> Iterator[tuple[str, str]]:
        """What a file imports as `package.module`, each with that name."""
        imports = self.file(path).imports
        below = (name for name in imports if name.startswith(f"{package}.")) if package in imports else ()
        return ((home, name) for name in below for home in self._linker.files(name, path))

    def _behind_namespaces(self, path: str, spelt: Import, facts: Facts) -> Iterator[tuple[str, str]]:
        """The modules of a package without a file, each with the dotted name that the code has for it."""
        start = ("" if spelt.module.endswith(".") else ".").join(filter(None, (spelt.module, spelt.member)))
        for chain in sorted(each for each in facts.dotted if each.startswith(f"{spelt.bound}.")):
            package, _, name = f"{start}{chain.removeprefix(spelt.bound)}".rpartition(".")
            if (homes := self._linker.submodules(package, name, path)) and not self._linker.files(package, path):
                yield from ((home, chain) for home in homes)

    def _modules_of(self, spelt: Import, path: str, seen: frozenset[Variable]) -> Iterator[str]:
        """The files whose module an import may give."""
        if spelt.member is None:
            yield from self._linker.files(spelt.module, path)
            return
        yield from self._linker.submodules(spelt.module, spelt.member, path)
        for home in self._linker.files(spelt.module, path):
            yield from self._modules_in(home, spelt.member, seen)

    def _modules_in(self, path: str, name: str, seen: frozenset[Variable]) -> Iterator[str]:
        yield from self._linker.submodules("", name, path)
        for each in self._imports_of(path, name) if Variable(path, name) not in seen else ():
            yield from self._modules_of(each, path, seen | {Variable(path, name)})

    def _imports_of(self, path: str, name: str) -> Iterator[Import]:
        """With those that a `*` may stand for."""
        file = self.file(path)
        yield from file.imports.get(name, ())
        stars = () if file.declares(name) else file.imports.get("*", ())
        yield from (Import(name, each.module, name) for each in stars if self._linker.files(each.module, path))


def _when_called(definition: Definition) -> Definition:
    """A run sees what the decorators made of a function, and that `data.update()` isn't its own class's `update`."""
    facts = definition.facts
    attributes = facts.attributes if facts.own_attributes is None else facts.own_attributes
    return replace(
        definition, facts=facts._replace(variables=facts.variables - facts.only_in_decorators, attributes=attributes)
    )


def _members_used(facts: Facts, chain: str) -> list[tuple[str, str]]:
    """The attributes that follow a dotted name, each with the longer name."""
    split = (each.rpartition(".") for each in facts.dotted if each.startswith(chain))
    return [(member, f"{chain}.{member}") for holder, _, member in split if holder == chain]


def _may_hold_state(definition: Definition) -> bool:
    return definition.kind != "function" or definition.facts.is_decorated or definition.facts.has_state
