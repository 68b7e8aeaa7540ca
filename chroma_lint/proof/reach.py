"""The reach graph: each definition's footprint, closed over everything that it names.

Code can only run what it can get a reference to. So a definition leads to whatever its variables may be bound to, and
a class that it names leads to all its methods. What it is handed, or finds in a global, is not known here: see
`engine.inspection`. Files are read only when a question leads to them.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.footprint import TRAIT_BITS, Footprint, Kind, Marks, Trait, Unnamed
from chroma_lint.engine.journal import TEXT, journal
from chroma_lint.engine.source import NO_FACTS, OWN_OBJECT, Definition, Facts, names
from chroma_lint.proof.closure import Closure
from chroma_lint.proof.linker import Linker
from chroma_lint.proof.links import Code, Inner, Links, Node, Variable
from chroma_lint.proof.marking import OtherTargets
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place

DESTRUCTION, REMOVAL, DESTRUCTION_BY_A_TEST, REMOVAL_BY_A_TEST = 1, 2, 4, 8
"""Targets other than sites: a client's call that destroys data, a deletion from disk, and each of them in the tests'
own code. Each site has one of the bits above these."""
NEEDS_NO_SITE = 16
"""With DESTRUCTION: the code builds a client for the purpose, of a kind that is no site."""
_OTHER_TARGETS = DESTRUCTION | REMOVAL | DESTRUCTION_BY_A_TEST | REMOVAL_BY_A_TEST | NEEDS_NO_SITE
SITES = ~_OTHER_TARGETS
FOOTPRINT, INNER, BEHIND, ON_LOAD, LOADING, WHOLE_FILE, TARGETS, NAMED, FACTS = (
    *("footprint", "inner", "behind", "on load", "loading", "whole", "targets", "named", "facts"),
)
"""The kinds of question that the journal notes."""
_UNDER_ANY_NAME = (
    Trait.LASTS | Trait.WRITES_FILES | Trait.REMOVES_FILES | Trait.LOADS_ANYTHING | Trait.STARTS_WORK | Trait.PAUSES
) | (Trait.SENDS_REQUESTS | Trait.ALTERS_PROCESS | Trait.STARTS_PROGRAMS)
_MAY_REMOVE = (Trait.REMOVES_FILES | Trait.STARTS_PROGRAMS | Trait.LOADS_ANYTHING | Trait.RUNS_TEXT) | (
    Trait.ASKS_BY_NAME | Trait.LEADS_ANYWHERE | Trait.SENDS_REQUESTS
)
_ANY_CALLER = Definition("function", 0, 0, ("",), frozenset())
_OWN_NAMES = names("__name__ __file__ __filename __spec__")


def with_a_client_only(targets: int) -> int:
    """Code that can get no client destroys nothing through one."""
    return targets if targets & (SITES | NEEDS_NO_SITE) else targets & ~(DESTRUCTION | DESTRUCTION_BY_A_TEST)


def with_the_means_only(targets: int, traits: int) -> int:
    """Nor does a command that nothing can run delete anything."""
    targets = with_a_client_only(targets)
    return targets if traits & _MAY_REMOVE else targets & ~(REMOVAL | REMOVAL_BY_A_TEST)


class Loadable(NamedTuple):
    """The files with sites that code may load by a computed name."""

    every: Collection[str]
    """For a test that lists files."""
    named: Collection[str]
    """Those whose name something spells."""
    of_the_application: Collection[str]
    """Those of them that are no test code, and so may be loaded from out of sight."""


class ReachGraph:
    sites = 0

    def __init__(
        self,
        codebase: Codebase,
        linker: Linker,
        sites: Sequence[Site],
        other_targets: OtherTargets = lambda *_: 0,
    ) -> None:
        self.site_bits = {site.place: (_OTHER_TARGETS + 1) << index for index, site in enumerate(sites)}
        self.sites = sum(self.site_bits.values())
        self.marks = Marks(_OTHER_TARGETS.bit_length() + len(sites))
        self._targets: dict[str, list[tuple[int, int]]] = {}
        self._calls: dict[str, list[Place]] = {}
        for site in sites:
            self._calls.setdefault(site.place.path, []).extend([site.place] if site.is_call else [])
            for place in (site.place, *site.named_at):
                self._targets.setdefault(place.path, []).append((place.line, self.site_bits[site.place]))
        links = Links(codebase, linker, self.marks, self._targets, other_targets)
        self._file, self._runs_on_load = links.file, links.runs_on_load
        self._closure, self._closure_for_a_run = Closure[Node](links.expand), Closure[Node](links.expand_for_a_run)
        self._around, self._may_be_named = cache(self._find_around), cache(self._can_be_named)
        self._behind, self._inner = cache(self._find_behind), cache(self._find_inner)
        self._inner_functions = linker.inner_functions
        self._traits = cache(
            lambda name: (
                linker.traits("", NO_FACTS, name.split(".")) & _UNDER_ANY_NAME
                | other_targets("", _ANY_CALLER, NO_FACTS, name.split(".")) << TRAIT_BITS
            )
        )
        self._footprints: dict[tuple[str, int], Footprint] = {}
        self._held: dict[tuple[str, int], int] = {}
        self._on_load: dict[str, Footprint] = {}
        self._loading = Closure[str](self._expand_load)
        self.loadable = Loadable((), (), ())
        self.runners_own: Collection[str] = ()
        """The files that only a runner loads."""
        self._named: dict[str, int] = {}
        self._in_sight: Collection[str] = ()

    def look_at(self, paths: Collection[str]) -> None:
        """`named` searches these files from now on."""
        self._in_sight, self._named = paths, {}

    def beyond_names(self, traits: int) -> int:
        """The sites that code with these traits may load although it names nothing that leads there."""
        if not traits & (Trait.LOADS_ANYTHING | Trait.RUNS_TEXT):
            return 0
        within = self.loadable.of_the_application if traits & Trait.LOADS_ANYTHING else ()
        within = self.loadable.every if traits & Trait.TRIES_ANY_FILE else within
        near = {path for path in self._targets if path in self._in_sight and self._may_be_named(path)}
        return sum(bit for place, bit in self.site_bits.items() if place.path in near or place.path in within)

    def _can_be_named(self, path: str) -> bool:
        """Whether code may compute the file's name. One that only the runner loads would have to tell it."""
        stem = posixpath.basename(path).partition(".")[0]
        if path not in self.runners_own:
            return path in self.loadable.named
        return any(
            not each.is_main_block and ({stem, "__module__"} & each.mentions or _OWN_NAMES & each.facts.variables)
            for each in self._file(path).definitions
        )

    def traits_of(self, library_name: str) -> int:
        return self._traits(library_name) if library_name else 0

    def places(self, targets: int) -> list[Place]:
        return [place for place, bit in self.site_bits.items() if bit & targets]

    def footprint(self, path: str, line: int) -> Footprint:
        journal.asked.add((FOOTPRINT, path, line))
        if (path, line) not in self._footprints:
            self._footprints[path, line] = self._of(self._closure_for_a_run, path, line)
        return self._footprints[path, line]

    def inner_footprint(self, path: str, line: int) -> Footprint:
        """Of a function inside another, for one who also looks into its closure."""
        journal.asked.add((INNER, path, line))
        return self._inner(path, line)

    def _find_inner(self, path: str, line: int) -> Footprint:
        around = self._around(path, line)
        if len(around) != 1 or not self._inner_functions(path, line):
            return self._of(self._closure_for_a_run, path, line)
        return Footprint(self.marks, self._closure_for_a_run.of(Inner(Code(path, around[0]), line)))

    def behind(self, path: str, variable: str) -> Footprint:
        journal.asked.add((BEHIND, path, variable))
        return self._behind(path, variable)

    def _find_behind(self, path: str, variable: str) -> Footprint:
        return Footprint(self.marks, self._closure.of(Variable(path, variable)))

    def _of(self, closure: Closure[Node], path: str, line: int) -> Footprint:
        nodes: list[Node] = [Code(path, index) for index in self._around(path, line)]
        return Footprint(self.marks, reduce(or_, map(closure.of, nodes or ([Variable(path, "")] if path else [])), 0))

    def on_load(self, path: str) -> Footprint:
        journal.asked.add((ON_LOAD, path, 0))
        return self._on_load_of(path)

    def _on_load_of(self, path: str) -> Footprint:
        if path not in self._on_load:
            definitions = self._file(path).definitions
            running = [index for index, each in enumerate(definitions) if self._runs_on_load(path, each)]
            bits = reduce(or_, (self._closure.of(Code(path, index)) for index in running), 0)
            for line, bit in self._targets.get(path, ()):
                # A default value is worked out then too.
                bits |= bit << TRAIT_BITS if self._is_in_header(path, line) else 0
            self._on_load[path] = Footprint(self.marks, bits if definitions else self._closure.of(Variable(path, "")))
        return self._on_load[path]

    def on_loads(self, paths: Iterable[str]) -> Footprint:
        return reduce(or_, map(self.on_load, paths), self.footprint("", 0))

    def with_loads(self, footprint: Footprint) -> Footprint:
        """With what the files that it may load do as they load. Only its targets and traits are to be used."""
        journal.asked.update((LOADING, path, 0) for path in footprint.names(Kind.LOADS))
        return self._with_loads(footprint)

    def loading(self, path: str) -> Footprint:
        return Footprint(self.marks, self._loading.of(path))

    def _with_loads(self, footprint: Footprint) -> Footprint:
        return Footprint(self.marks, reduce(or_, map(self._loading.of, footprint.names(Kind.LOADS)), footprint.bits))

    def whole(self, paths: Iterable[str]) -> Footprint:
        """Of the named marks, it has those about shared state."""
        paths = list(paths)
        journal.asked.update((WHOLE_FILE, path, 0) for path in paths)
        own = reduce(or_, (self._of(self._closure, path, 0) for path in paths), self.footprint("", 0))
        return self._with_loads(own).only(Kind.REBINDS, Kind.ALTERS, Kind.GLOBAL)

    def at(self, path: str, line: int = 0) -> int:
        journal.asked.add((TARGETS, path, line))
        if (path, line) not in self._held:
            self._held[path, line] = self._with_loads(self._of(self._closure, path, line)).targets
        return self._held[path, line]

    def within(self, paths: Iterable[str]) -> int:
        return reduce(or_, map(self.at, paths), 0)

    def named(self, name: str) -> int:
        if name not in self._named:
            files = ((path, self._file(path)) for path in self._in_sight)
            found = ((path, file.definitions[index]) for path, file in files for index in file.functions.get(name, ()))
            self._named[name] = reduce(or_, (self.at(path, each.first_line) for path, each in found), 0)
        journal.asked.add((NAMED, "", name))
        journal.notes.update(() if self._named[name] else [Unnamed(name)])
        return self._named[name]

    def before_any_pause(self, path: str, function: ir.Function) -> int:
        """The calls that are sites in a function's own statements, before any yields or defines another function."""
        journal.asked.add((TEXT, path, function.line))
        statements = function.body.statements() if path in self._targets else ()
        pauses = (each.line for each in statements if _holds(each, (ir.Yield, ir.Function)))
        ends = [self._file(path).definitions[index].last_line + 1 for index in self._around(path, function.line)]
        end = next(pauses, min(ends, default=0))
        return sum(self.site_bits[each] for each in self._calls.get(path, ()) if function.line <= each.line < end)

    def between(self, path: str, first_line: int, last_line: int) -> int:
        return reduce(or_, (bit for line, bit in self._targets.get(path, ()) if first_line <= line <= last_line), 0)

    def lines_around(self, path: str, line: int) -> range:
        """Those of the definition that holds the line."""
        last = self._file(path).definitions[self._around(path, line)[-1]]
        return range(last.first_line, last.last_line + 1)

    def facts_around(self, path: str, line: int) -> Sequence[Facts]:
        journal.asked.add((FACTS, path, line))
        definitions = self._file(path).definitions
        return [definitions[index].facts for index in self._around(path, line)]

    def definitions(self, path: str) -> list[tuple[Definition, int]]:
        """Each definition of a file that may reach a target, with those targets."""
        pairs = ((each, self.at(path, each.first_line)) for each in self._file(path).definitions)
        return [(definition, targets) for definition, targets in pairs if targets]

    def _find_around(self, path: str, line: int) -> list[int]:
        """Several definitions may share a line. A block around a function isn't the function's."""
        definitions = self._file(path).definitions if line else ()
        found = [index for index, each in enumerate(definitions) if each.first_line <= line <= each.last_line]
        inner = definitions[found[-1]] if found else None
        return [
            index
            for index in found
            if index == found[-1]
            or inner is None
            or not (definitions[index].first_line < inner.first_line and inner.kind in ("function", "method"))
            or definitions[index].last_line == line
        ]

    def _is_in_header(self, path: str, line: int) -> bool:
        definitions = self._file(path).definitions
        around = [definitions[index] for index in self._around(path, line)]
        return not around or any(line <= each.facts.header_end for each in around)

    def _expand_load(self, path: str) -> tuple[int, Iterable[str]]:
        footprint = self._on_load_of(path)
        return footprint.bits, list(footprint.names(Kind.LOADS))


class BlindGraph(ReachGraph):
    """For a run that has no sites and skips no call. It reads no file, and calls whole files of interest."""

    def __init__(self, is_of_interest: Callable[[str], bool] = lambda path: False) -> None:
        self.site_bits, self.marks, self._held, self._in_sight, self._named = (
            {},
            Marks(_OTHER_TARGETS.bit_length()),
            {},
            (),
            {},
        )
        self._is_of_interest = is_of_interest

    def footprint(self, path: str, line: int) -> Footprint:
        return Footprint(self.marks, REMOVAL_BY_A_TEST << TRAIT_BITS if path and self._is_of_interest(path) else 0)

    def inner_footprint(self, path: str, line: int) -> Footprint:
        return self.footprint(path, line)

    def at(self, path: str, line: int = 0) -> int:
        return self.footprint(path, line).targets

    def on_load(self, path: str) -> Footprint:
        return self.footprint(path, 0)

    def with_loads(self, footprint: Footprint) -> Footprint:
        return footprint

    def traits_of(self, library_name: str) -> int:
        return 0

    def named(self, name: str) -> int:
        return REMOVAL_BY_A_TEST if self._is_of_interest("") else 0

    def beyond_names(self, traits: int) -> int:
        return 0

    def before_any_pause(self, path: str, function: ir.Function) -> int:
        return 0

    def between(self, path: str, first_line: int, last_line: int) -> int:
        return 0

    def facts_around(self, path: str, line: int) -> Sequence[Facts]:
        return [Facts(stores=frozenset([OWN_OBJECT]))]


def _holds(node: ir.Node, kinds: tuple[type[ir.Node], ...]) -> bool:
    return isinstance(node, kinds) or any(_holds(child, kinds) for child in ir.children(node))
