"""Which parts of the project a part may use or load, by the names in it. It errs towards more."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import TypeVar

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.stubs.cutting import parts_of
from chroma_lint.python.stubs.imports_only import ImportsOnly, imports_only
from chroma_lint.python.stubs.parts import Import, Part
from chroma_lint.python.syntax.tree import tree_of

Node = TypeVar("Node", bound=Hashable)
Filter = Callable[[str], bool]


def closure(start: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The nearest first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for node in found:
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                found.append(neighbour)
    return found


def leading_to(ends: Iterable[Node], edges: Mapping[Node, Iterable[Node]]) -> list[Node]:
    """The ends, and the nodes from which the edges lead to one."""
    users: dict[Node, list[Node]] = {}
    for node, neighbours in edges.items():
        for neighbour in neighbours:
            users.setdefault(neighbour, []).append(node)
    return closure(ends, lambda node: users.get(node, ()))


def any_file(path: str) -> bool:
    return True


class ParsedFiles:
    """A file is parsed when it is first asked about."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._imports_only: dict[str, ImportsOnly | None] = {}
        self._parts: dict[str, list[Part]] = {}

    def imports_only(self, path: str) -> ImportsOnly | None:
        """None if Python's own parser can't read the file."""
        if path not in self._imports_only:
            tree = tree_of(self.codebase.content(path))
            self._imports_only[path] = imports_only(tree) if tree else None
        return self._imports_only[path]

    def parts(self, path: str) -> Sequence[Part]:
        if path not in self._parts:
            tree = tree_of(self.codebase.content(path))
            if path not in self._imports_only:
                self._imports_only[path] = imports_only(tree) if tree else None
            self._parts[path] = parts_of(tree, path) if tree else []
        return self._parts[path]


class PartGraph:
    """It notes the files that it is asked about. `enters` says which files a search may go into."""

    def __init__(self, files: ParsedFiles) -> None:
        self._parsed_files = files
        self._loads = files.codebase.shared(PythonLoads)
        self._binders: dict[str, dict[str, list[Part]]] = {}
        self._files: dict[tuple[Import, str], tuple[str, ...]] = {}
        self._at: dict[tuple[str, int], Part | None] = {}
        self._named: dict[Part, list[Part]] = {}
        self._near: dict[tuple[str, str], list[Part]] = {}
        self.reduced: set[str] = set()
        """The files whose imports were asked for."""
        self.cut: set[str] = set()
        """Those whose parts were."""
        self.entered: set[str] = set()
        """Those that a search has gone into from another."""

    def imports_only(self, path: str) -> ImportsOnly | None:
        self.reduced.add(path)
        return self._parsed_files.imports_only(path)

    def parts(self, path: str) -> Sequence[Part]:
        self.cut.add(path)
        return self._parsed_files.parts(path)

    def part_at(self, path: str, line: int) -> Part | None:
        if (path, line) not in self._at:
            parts = self.parts(path)
            earlier = parts[: bisect_right(parts, line, key=attrgetter("first_line"))]
            self._at[path, line] = next((part for part in reversed(earlier) if part.last_line >= line), None)
        return self._at[path, line]

    def files_of(self, imported: Import, importer: str) -> tuple[str, ...]:
        """The project's files that an import may load."""
        if (imported, importer) not in self._files:
            name = _joined(imported.module, imported.member or "")
            self._files[imported, importer] = self._loads.imported(name, importer)
        return self._files[imported, importer]

    def files_named_in(self, path: str) -> tuple[str, ...]:
        """Those that the file may load in any way, also by a name or path that it works out."""
        return self._loads(path)

    def loaded_by(self, part: Part, enters: Filter) -> Iterator[Part]:
        """What its imports may run."""
        found = dict.fromkeys(path for imported in part.imports for path in self.files_of(imported, part.path))
        return self.top_level_of(list(filter(enters, found)))

    def top_level_of(self, paths: Sequence[str]) -> Iterator[Part]:
        self.entered.update(paths)
        return (each for path in paths for each in self.parts(path) if each.kind != "function")

    def asked_by(self, part: Part) -> list[Part]:
        """What its `from package import name` may call."""
        wanted = ((module, member) for module, member, _ in part.imports if member)
        pairs = ((path, member) for module, member in wanted for path in self._loads.module(module, part.path))
        return [each for path, member in pairs for each in self._lazy_source(path, member)]

    def _lazy_source(self, path: str, name: str) -> Sequence[Part]:
        """The file's `__getattr__`, if it has no such name or submodule."""
        self.entered.add(path)
        binders = self._binders_in(path)
        is_lazy = "__getattr__" in binders and name not in binders and not self._loads.module(f".{name}", path)
        return binders["__getattr__"] if is_lazy else ()

    def named_by(self, part: Part, chains: Iterable[str], enters: Filter) -> Iterator[Part]:
        """What these names may mean in the part. A class brings all its methods."""
        seen: set[tuple[str, str]] = set()
        for chain in sorted(chains):
            if part.kind == "function" and part.imports:
                yield from self._through(part, chain, enters, seen)
            yield from self._resolve(part.path, chain, enters, seen)

    def named(self, part: Part) -> list[Part]:
        """What any name in it may mean, in any file."""
        if part not in self._named:
            found = (*self.named_by(part, part.uses, any_file), *self._through_self(part))
            self._named[part] = list(dict.fromkeys(found))
        return self._named[part]

    def _through_self(self, part: Part) -> Iterator[Part]:
        """The methods that it may call of its own object, and of the objects which that one is made with."""
        names = {use.rpartition(".")[2] for use in part.uses if use.startswith(("self.", "cls.", "."))}
        if part.kind == "function" and part.owner and names:
            yield from (each for each in self.methods_near(part.path, part.owner) if not names.isdisjoint(each.binds))

    def own_methods_named_by(self, part: Part, enters: Filter) -> Iterator[Part]:
        """The methods of its own class and of that one's bases which it names, and of the objects that they set up."""
        chains = [use.split(".")[1:] for use in part.uses if use.startswith(("self.", "cls."))]
        names, further = {chain[0] for chain in chains}, {name for chain in chains for name in chain[1:]}
        if part.kind == "function" and part.owner and names:
            own = (each for each in self.parts(part.path) if each.owner == part.owner)
            family = closure(own, lambda each: self.named_by(each, each.uses, enters) if each.kind == "class" else ())
            yield from (each for each in family if each.owner and not names.isdisjoint(each.binds))
            makers = (each for each in family if further and not any(name.startswith("test") for name in each.binds))
            made = (each for maker in makers for each in self.named_by(maker, maker.uses, enters))
            yield from (each for each in made if each.owner and not further.isdisjoint(each.binds))

    def methods_near(self, path: str, owner: str) -> list[Part]:
        if (path, owner) not in self._near:
            members = [each for each in self.parts(path) if each.owner == owner]
            makers = (each for each in members if each.kind != "function" or "__init__" in each.binds)
            others = (each for maker in makers for each in self.named_by(maker, maker.uses, any_file) if each.owner)
            self._near[path, owner] = list(dict.fromkeys((*members, *others)))
        return self._near[path, owner]

    def _resolve(self, path: str, chain: str, enters: Filter, seen: set[tuple[str, str]]) -> Iterator[Part]:
        if not chain or (path, chain) in seen or not enters(path):
            return
        seen.add((path, chain))
        binders = self._binders_in(path)
        for part in (*binders.get(chain.partition(".")[0], ()), *binders.get("*", ())):
            if part.kind == "class":
                yield from (each for each in self.parts(path) if each.owner == part.owner)
            elif part.kind != "import":
                yield part
            if part.kind in ("import", "statement"):
                yield from self._through(part, chain, enters, seen)

    def _through(self, part: Part, chain: str, enters: Filter, seen: set[tuple[str, str]]) -> Iterator[Part]:
        """What a name may mean if one of the part's imports binds it."""
        for module, member, bound in part.imports:
            if member == "*":
                rest = chain
            elif bound and f"{chain}.".startswith(f"{bound}."):
                rest = _joined(member or "", chain[len(bound) + 1 :])
            else:
                continue
            while rest:
                for path in filter(enters, self._loads.module(module, part.path)):
                    self.entered.add(path)
                    yield from self._resolve(path, rest, enters, seen)
                    yield from self._lazy_source(path, rest.partition(".")[0])
                step, _, rest = rest.partition(".")
                module = _joined(module, step)

    def _binders_in(self, path: str) -> dict[str, list[Part]]:
        if path not in self._binders:
            binders = self._binders[path] = {}
            for part in self.parts(path):
                for name in part.binds if not part.owner or part.kind == "class" else ():
                    binders.setdefault(name, []).append(part)
        return self._binders[path]


def _joined(first: str, second: str) -> str:
    return f"{first}.{second}" if first and second and not first.endswith(".") else first + second
