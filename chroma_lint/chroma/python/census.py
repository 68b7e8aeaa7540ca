"""Every place in Python code that calls a constructor, or refers to one."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from chroma_lint.chroma.construction import constructors_for
from chroma_lint.chroma.python import references
from chroma_lint.chroma.python.held_modules import DISTINCTIVE, HeldModules
from chroma_lint.chroma.python.openers import OPENERS
from chroma_lint.chroma.python.picked_by_name import picking_sites, untraced_sites
from chroma_lint.chroma.python.requests import request_sites
from chroma_lint.chroma.python.symbols import (
    IMPORTERS,
    NAMED_CLIENT,
    Symbols,
    alternatives,
    class_of,
    head_of,
    last_name,
)
from chroma_lint.chroma.python.text_census import TextCensus
from chroma_lint.chroma.python.unmodelled import unmodelled_names
from chroma_lint.chroma.textual import site_in_text, sites_in_settings
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition
from chroma_lint.project.constructors import Constructor
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.linker import PythonLinker
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.texts import SiteInText
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.results import Place


def library_constructors(codebase: Codebase) -> dict[str, Constructor]:
    """By name. A library's description doesn't apply in its own repository, where the code can be followed."""
    described = {name: Constructor((name,), returns="other") for name in sorted(codebase.shared(unmodelled_names))}
    described |= {name: opener.constructor for name, opener in OPENERS.items()}
    described |= constructors_for(codebase.settings.constructors, "python")
    finder = codebase.shared(Finder)
    roots = {name.partition(".")[0] for name in described} - {"chromadb"}
    own = {
        root
        for root in roots
        if (found := finder.in_directory("", root) or finder.in_directory("src", root))
        and found.file
        and found.directory
    }
    return {
        name: each
        for name, each in described.items()
        if name.partition(".")[0] not in own or each in codebase.settings.constructors
    }


class Census:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        described = library_constructors(codebase)
        self.constructors = {name: each for name, each in described.items() if each.returns != "admin"}
        self.symbols = Symbols(codebase, self.constructors)
        self._heads = set(map(head_of, self.constructors))
        self._held_modules = HeldModules(self.symbols)
        self.referred_to_at: dict[Place, set[str]] = {}
        """A line that refers to several constructors has one site for them all."""
        self._texts = TextCensus(codebase, self.constructors)
        self.graph = LoadGraph(codebase.sources("python"), codebase.shared(PythonLoads))

    def may_hold_site(self, path: str) -> bool:
        scan = self.codebase.scan(path)
        if scan.spells(NAMED_CLIENT) or self._libraries(path):
            return True
        return (scan.loads_by_computed_name or scan.spells("chromadb")) and any(map(scan.spells, DISTINCTIVE))

    def _libraries(self, path: str) -> set[str]:
        """Those of the described packages that a file may load."""
        by_name = {name.partition(".")[0] for name in self._held_modules.wrappers_loaded_by_name(path)}
        if not self.codebase.spells_any(path, self.symbols.roots):
            return by_name
        scan = self.codebase.scan(path)
        names = (
            *scan.imports,
            *scan.strings,
            *(word for _, word in scan.first_arguments),
            *(scan.texts if scan.loads_by_computed_name or scan.texts.has_any(self._heads) else ()),
        )
        return {name.replace(":", ".").partition(".")[0] for name in names} & self.symbols.roots | by_name

    @cached_property
    def sites(self) -> list[Site]:
        found = [site for path, words in self._search().items() for site in self._sites_in(path, words)]
        for site in (each for each in found if not each.place.column):
            self.referred_to_at.setdefault(site.place, set()).add(site.constructor)
        found = list({site.place: site for site in found}.values())
        known = [site for site in found if site.constructor in self.constructors]
        followed = {name for name in {site.constructor for site in found} if self._builds_client(name, known)}
        named = [site for site in found if site.constructor not in {*self.constructors, *followed}]
        sites = [*known, *(replace(site, constructor=NAMED_CLIENT) for site in named if site.is_call)]
        others = [*untraced_sites(self.codebase, (*self.constructors, NAMED_CLIENT))]
        others += [*self._on_instances(known), *request_sites(self.codebase, self.graph), *picking_sites(self.codebase)]
        others += [site_in_text(each.place) for each in self.in_text]
        others += sites_in_settings(self.codebase, "python", self.constructors)
        return sorted({site.place: site for site in (*others, *sites)}.values(), key=lambda site: site.place)

    @cached_property
    def taken_from_modules(self) -> set[Place]:
        """The sites that code may get to by having a library's module as a value."""
        return {site.place for site in self.sites if site in self._held_modules.behind_the_module}

    @cached_property
    def in_text(self) -> list[SiteInText]:
        return list({each.place: each for each in self._texts.in_sources()}.values())

    def in_examples(self, examples: Iterable[tuple[str, str]]) -> list[Site]:
        places = {place for path, code in examples for place in self._texts.in_example(path, code)}
        return list(map(site_in_text, sorted(places)))

    def _on_instances(self, known: Sequence[Site]) -> Iterator[Site]:
        """Calls such as `store.from_texts()`, which build a second store if `store` is a wrapper."""
        classes = {class_of(site.constructor) for site in known}
        methods = {name.rpartition(".")[2]: name for name in self.constructors if name.rpartition(".")[0] in classes}
        for path in self.codebase.sources("python") if methods else ():
            spelt = [word for word in methods if word in self.codebase.scan(path).calls]
            for node, _ in self.symbols.nodes(path, spelt) if spelt else ():
                if (
                    isinstance(node, ir.Call)
                    and isinstance(callee := node.callee, ir.Attribute)
                    and callee.name in spelt
                ):
                    is_class = (last_name(callee.target) or "")[:1].isupper() and not self._is_made(path, callee.target)
                    if not is_class:
                        yield Site(Place(path, node.line, node.column), methods[callee.name], False, callee.name)

    def _search(self) -> dict[str, set[str]]:
        """The files that may name a constructor, each with the words by which it may."""
        sources = self.codebase.sources("python")
        holders = [path for path in sources if self.may_hold_site(path)]
        used = {root for path in holders for root in self._libraries(path)}
        own = {name for each in self.codebase.settings.constructors for name in each.names}
        news = {head_of(name) for name in self.constructors if name.partition(".")[0] in used or name in own}
        pending = {path: {NAMED_CLIENT, *DISTINCTIVE, *news} for path in holders}
        searched: dict[str, set[str]] = {}
        offered: set[str] = set()
        while news or pending:
            for path in sources if news else ():
                taken = {word for word in news if self._may_take(path, word)}
                if taken or (not offered and self._held_modules.words_in(path)):
                    pending.setdefault(path, set()).update(taken)
            offered |= news
            news = set()
            for path, words in pending.items():
                words |= searched.get(path, set())
                if words != searched.get(path) and (outline := self._outline_if_mentioned(path, words)):
                    aliases = self._aliases(path, words)
                    searched[path] = words | aliases
                    news |= (aliases & {name for each in outline for name in each.defines}) - offered
            pending = {}
        return searched

    def _may_take(self, path: str, word: str) -> bool:
        """Whether a file may get the name from another one."""
        if not self.codebase.spells(path, word):
            return False
        scan = self.codebase.scan(path)
        if word in scan.members or word in scan.texts or "*" in scan.names:
            return True
        holders = (
            name.partition(f".{word}.")[0] for each in scan.dotted.holding(word) if f".{word}." in (name := f"{each}.")
        )
        return word in self.symbols.described_in.get(path, ()) or any(self._is_own(path, name) for name in holders)

    def _is_own(self, path: str, name: str) -> bool:
        """Whether a dotted name starts with a module of the project."""
        steps = name.split(".")
        starts = (".".join(steps[: count + 1]) for count in range(len(steps)))
        return not steps[0] or any(self.symbols.module(path, start) for start in starts)

    def _outline_if_mentioned(self, path: str, words: set[str]) -> Sequence[Definition]:
        scan = self.codebase.scan(path)
        by_lookup = bool(self._held_modules.words_in(path))
        is_spelt = scan.names.has_any(words) or any(map(scan.texts.holds, words))
        unit = self.codebase.unit(path) if by_lookup or is_spelt else None
        outline = unit.outline if unit else ()
        return outline if by_lookup or any(not each.mentions.isdisjoint(words) for each in outline) else ()

    def _aliases(self, path: str, words: set[str]) -> set[str]:
        """The file's own names for constructors."""
        found: set[str] = set()
        while True:
            known = words | found
            bindings = self.symbols.bindings(path, known)
            names = (name for name, values in bindings.items() if any(_spells(value, known) for value in values))
            news = {name.lstrip(".") for name in names if any(map(self._is_maker, self.symbols.of_name(path, name)))}
            if news <= found:
                return found
            found |= news

    def _is_maker(self, meaning: str) -> bool:
        """A constructor, or a class that has one as a method."""
        name = meaning.removesuffix(".")
        is_class = name in self.symbols.on_the_way and name.rpartition(".")[2][:1].isupper()
        return is_class or name in self.constructors or name.startswith(NAMED_CLIENT)

    def _constructor(self, meanings: frozenset[str]) -> str | None:
        return min(
            (name for name in meanings if name in self.constructors or name.startswith(NAMED_CLIENT)), default=None
        )

    def _sites_in(self, path: str, words: set[str]) -> Iterator[Site]:
        bindings = self.symbols.bindings(path, words)
        subclasses = [each for values in bindings.values() for each in values if isinstance(each, ir.Class)]
        has_subclass = any(_spells(each, words) for each in subclasses)
        wanted = words | ({"cls", "super"} if has_subclass else set())
        wanted |= self._held_modules.words_in(path) | {"__class__", "type"}
        nodes = list(self.symbols.nodes(path, wanted))
        # Any other site at the same place comes later, and so takes the place of these.
        yield from filter(None, (self._held_modules.site_at(path, node, ancestors) for node, ancestors in nodes))
        yield from self._looked_up_in_own_module(path, words)
        for node, ancestors in nodes:
            if isinstance(node, ir.Call):
                place = Place(path, node.line, node.column)
                name = self._called(path, node.callee, ancestors, words)
                if name and not self._is_handed_a_client(path, name, node) and self._may_open(name, node):
                    yield Site(place, name, spelling=last_name(node.callee))
            if isinstance(node, ir.Call) and (name := self._class_of_a_store(path, node.callee, words)):
                yield Site(Place(path, node.line, 0), name, is_call=False)
            if (value := self._let_out_by(path, node, ancestors, words)) is not None:
                name = self._constructor(self.symbols.of(path, value))
                if name and not (name in OPENERS and OPENERS[name].keywords):
                    yield Site(Place(path, node.line, 0), name, is_call=False)
            elif isinstance(node, ir.Constant) and (dotted := str(node.value).replace(":", ".")) in self.constructors:
                is_patched = references.is_only_patched(self.codebase.scan(path), ancestors)
                yield from () if is_patched else [Site(Place(path, node.line, 0), dotted, is_call=False)]

    def _looked_up_in_own_module(self, path: str, words: set[str]) -> Iterator[Site]:
        """For `globals()[kind]` and `eval(kind)`, in a file that has a constructor under a name."""
        outline = unit.outline if (unit := self.codebase.unit(path)) else ()
        looking = [each for each in outline if each.facts.sees_own_module or "eval" in each.facts.variables]
        imported = {each.bound for part in outline if part.kind == "import" for each in part.facts.imports}
        for name in sorted(imported & words) if looking else ():
            if constructor := self._constructor(self.symbols.of_name(path, name)):
                yield from (Site(Place(path, each.last_line, 0), constructor, is_call=False) for each in looking)

    def _class_of_a_store(self, path: str, callee: ir.Node, words: set[str]) -> str | None:
        """For `type(store)` and `store.__class__`, where the file has built that store."""
        match callee:
            case ir.Attribute(name="__class__", target=store):
                pass
            case ir.Call(callee=ir.Name(name="type"), arguments=[ir.Argument(value=store)]):
                pass
            case _:
                return None
        name = f".{store.name}" if isinstance(store, ir.Attribute) else last_name(store)
        made = (each for each in self.symbols.bindings(path).get(name or "", ()) if isinstance(each, ir.Call))
        return min(filter(None, (self._called(path, each.callee, (), words) for each in made)), default=None)

    def _let_out_by(self, path: str, node: ir.Node, ancestors: tuple[ir.Node, ...], words: set[str]) -> ir.Node | None:
        """What may be a constructor, and goes where names don't follow."""
        if isinstance(node, (ir.Name, ir.Attribute, ir.Call)):
            if not _spells(node, words) or not references.escapes(self.codebase, path, node, ancestors):
                return None
            member = references.own_name_in_a_class(node, ancestors)
            return node if member is None or self._held_modules.is_taken(member) else None
        inner = getattr(node, "annotation", None) or getattr(node, "target", None)
        is_spelt = inner is not None and _spells(inner, words)
        return references.handed_on_by(self.codebase, node, path, self.graph.loaders_of(path)) if is_spelt else None

    def _called(self, path: str, callee: ir.Node, ancestors: tuple[ir.Node, ...], words: set[str]) -> str | None:
        name = last_name(callee)
        receiver = callee.target if isinstance(callee, ir.Attribute) else callee
        owner = next((each for each in reversed(ancestors) if isinstance(each, ir.Class)), None)
        is_super = isinstance(receiver, ir.Call) and last_name(receiver.callee) == "super"
        if owner is not None and (is_super or last_name(receiver) == "cls") and _spells(owner, words):
            classes = self.symbols.of_bases(path, owner) if is_super else self.symbols.of(path, owner)
            if name == "__init__":
                return self._constructor(frozenset(base for base in classes if "@" not in base))
            if found := self._constructor(classes if callee is receiver else self.symbols.member(classes, name or "")):
                return found
        if name == "__init__":
            classes = self.symbols.of(path, receiver) if _spells(receiver, words) else frozenset()
            return self._constructor(frozenset(base for base in classes if "@" not in base))
        if not _spells(callee, words):
            return None
        meanings = self.symbols.of(path, callee)
        if meanings or name is None:
            return self._constructor(meanings)
        is_bound = isinstance(callee, ir.Name) and name in self.symbols.bindings(path)
        if name == NAMED_CLIENT:
            return None if is_bound else NAMED_CLIENT
        # The library's module, held in a way that only a run can follow.
        holder = last_name(receiver) if callee is not receiver else None
        is_likely = name in DISTINCTIVE[:2] if holder is None else name in DISTINCTIVE and _may_be_library(holder)
        is_likely = is_likely or (name == DISTINCTIVE[0] and self._is_passed_in(path, receiver))
        is_likely = is_likely or (name in DISTINCTIVE and _is_looked_up(receiver))
        return f"chromadb.{name}" if is_likely and not is_bound else None

    def _is_passed_in(self, path: str, holder: ir.Node) -> bool:
        """Whether it comes from no import."""
        while isinstance(holder, ir.Attribute):
            holder = holder.target
        values = self.symbols.bindings(path).get(last_name(holder) or "", ())
        return not any(isinstance(each, ir.Import) for each in values)

    def _is_handed_a_client(self, path: str, name: str, call: ir.Call) -> bool:
        """A call that also names a store, for when the client is None, stays a site until a run shows otherwise."""
        described = self.constructors.get(name)
        if described is None:
            return False
        positional = [each for each in call.arguments if each.keyword is None]
        given = dict(zip(described.parameters, positional, strict=False))
        given.update((each.keyword, each) for each in call.arguments if each.keyword)
        passed = {key for key, each in given.items() if not isinstance(each.value, ir.Constant) and not each.spread}
        # A rule without a condition is for what is left, such as another provider, unless it is the only one.
        rules = [rule for rule in described.stores if rule.kind == "client" and (rule.when or not described.stores[1:])]
        clients = [rule.when for rule in rules if passed.issuperset(rule.when)]
        has_fallback = any(rule.at in given or rule.settings in given for rule in described.stores)
        return any(not has_fallback or all(self._is_made(path, given[key].value) for key in keys) for keys in clients)

    def _may_open(self, name: str, call: ir.Call) -> bool:
        is_off = [isinstance(each.value, ir.Constant) and not each.value.value for each in call.arguments]
        passed = {each.keyword or each.spread for each, off in zip(call.arguments, is_off, strict=True) if not off}
        return name not in OPENERS or OPENERS[name].may_open(self.codebase, None if "**" in passed else passed)

    def _is_made(self, path: str, value: ir.Node) -> bool:
        """Whether it is the result of a call, or a name that the file binds to nothing else."""
        name = f".{value.name}" if isinstance(value, ir.Attribute) else last_name(value)
        return all(isinstance(each, ir.Call) for each in self.symbols.bindings(path).get(name or "", [value]))

    def _builds_client(self, meaning: str, known: list[Site]) -> bool:
        """Whether it is the project's own `ChromaClient`, and that leads to a known constructor."""
        path = meaning.partition("@")[2]
        if not path:
            return False
        reach = ReachGraph(self.codebase, self.codebase.shared(PythonLinker), known)
        return any(NAMED_CLIENT in (each.owner, *each.defines[:1]) for each, _ in reach.definitions(path))


def _may_be_library(name: str) -> bool:
    return "chroma" in name.lower()


def _is_looked_up(holder: ir.Node) -> bool:
    """Whether it is a module that is picked by a name."""
    if isinstance(holder, ir.Index):
        return last_name(holder.target) == "modules"
    return isinstance(holder, ir.Call) and last_name(holder.callee) in IMPORTERS


def _spells(node: ir.Node, words: Collection[str]) -> bool:
    """Whether it may stand for one of the words, or for a method of one. No other value is looked up."""
    if isinstance(node, ir.Name):
        return node.name in words
    if isinstance(node, ir.Attribute):
        return node.name in words or last_name(node.target) in words
    if isinstance(node, ir.Import):
        return (node.member or node.module.rpartition(".")[2]) in words
    if isinstance(node, ir.Call):
        texts = (each.value.value for each in node.arguments if isinstance(each.value, ir.Constant))
        return last_name(node.callee) == "getattr" and any(text in words for text in texts)
    if isinstance(node, ir.Class):
        return node.name in words or any(_spells(base.value, words) for base in node.bases)
    return any(_spells(each, words) for each in alternatives(node))
