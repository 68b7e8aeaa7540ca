"""What a call could get at without being followed.

Code can only run or change what it can get a reference to: through its arguments, its closure and the globals that it
names. So this walks the heap from those, and adds the footprint of each function that it meets. It enters only the
attributes that some footprint names.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from chroma_lint.engine import ir
from chroma_lint.engine.circles import Circle
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.effort import OutOfFuel
from chroma_lint.engine.footprint import Footprint, Kind, Trait
from chroma_lint.engine.holdings import captured_by, parts_of, reach_of, search
from chroma_lint.engine.joins import is_blurred
from chroma_lint.engine.journal import EVERY_KEY, SharedSlots, journal
from chroma_lint.engine.parameters import Asked, facts_of_methods, is_implicit
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import CALLED, CONSTRUCTORS, ELEMENTS, LOOK, OWN_OBJECT, WHOLE
from chroma_lint.engine.values import (
    MISSING,
    Bound,
    Choice,
    Const,
    Fields,
    Function,
    Items,
    Link,
    Marker,
    Module,
    Native,
    Obj,
    ReachedBy,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    options,
)
from chroma_lint.engine.watching import changes_watched_state

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

VARIABLE, EXPOSES = Kind.VARIABLE, Kind.EXPOSES
OBJECTS_PER_STEP = 3
_GIVING = (ir.Return, ir.Yield, ir.Evaluate, ir.Constant, ir.Sequence, ir.Mapping, ir.Argument, ir.Entry)
DATA = frozenset({Const, Text, Marker})
_INERT = DATA | {Native}
UNDOES_A_PATCH = "restore"
"""The name of a function that does."""
MUST_BE_FOLLOWED = (
    Trait.ALTERS_PROCESS | Trait.LASTS | Trait.LOADS_ANYTHING | Trait.RUNS_TEXT | Trait.ASKS_BY_NAME
) | Trait.LEADS_ANYWHERE


class Inspection:
    def __init__(self, it: Interpreter, footprint: Footprint, roots: Iterable[tuple[Value, int]]) -> None:
        self.it = it
        self.footprint = footprint
        self.targets = 0
        """Those of the values that it may let out, and of its footprint."""
        self.is_watched = False
        """It may use an object whose every use counts."""
        self.holds_resource = False
        """The same, even if that isn't asked for now."""
        self.new_modules: list[str] = []
        """Those that it may be the first to load."""
        self.late_modules: list[str] = []
        """Those of them whose values depend on when that happens."""
        self.changed_modules: dict[str, None] = {}
        """Those that aren't loaded, and whose state it may change."""
        self.altered: dict[Obj, None] = {}
        """The objects whose attributes it may assign, apart from the project's instances."""
        self.used_by_models: dict[Obj, None] = {}
        """The objects of libraries whose methods it may call."""
        self.changed: dict[Obj, None] = {}
        """The objects that it may change."""
        self.objects: dict[Obj, int] = {}
        self.entered: list[Obj] = []
        """Those that an unknown among them may be."""
        self.work = 0
        self.roots = list(roots)
        self._functions: set[Function] = set()
        self._searched: set[Value] = set()
        self._cleared: set[Value] = set()
        """They lead to no wanted site."""
        self._asked_for_hooks: set[Value] = set()
        self._circles: dict[Circle, int] = {}
        self._gone_beyond: dict[tuple[Obj, Footprint], list[Hashable]] = {}
        """Each with its members that the code assigns."""
        self._own_circles: dict[Circle, int] = {}
        self._known: Footprint | None = None
        self._let_out: set[Value] = set()
        self._looked_up: Footprint | None = None
        self._stops_early, self._alters = True, False
        self._bits, self._named_targets = footprint.bits, footprint.targets
        """With those of the functions that have been met since `footprint` was made."""
        self._added: dict[int, Footprint] = {}
        self._globals: list[tuple[str, Value]] = []
        self._unloaded: dict[str, list[str]] = {}

    def matters(self) -> bool:
        """Whether the code may get to a wanted target, or change the process or what is being watched."""
        self._settle()
        return self._has_mattered() or changes_watched_state(self)

    def held_values(self) -> list[Value]:
        """What the code is handed, and the objects that it can get to."""
        return [*(value.obj if type(value) is Asked else value for value, _ in self.roots), *self.objects]

    def modules_named(self) -> Iterator[Obj]:
        """Those that are loaded, of whose globals the code names one."""
        paths = {mark.rpartition(":")[0] for mark in self.footprint.names(Kind.GLOBAL)}
        return (each for path in sorted(paths) if isinstance(each := dict.get(self.it.modules.slots, path), Obj))

    def let_out_in_part(self) -> list[Obj]:
        """The objects that the code may pass on, and whose members were only entered if it names them."""
        whole = (obj for obj, use in self.objects.items() if use == WHOLE and not obj.is_container)
        return [obj for obj in whole if obj.is_module or self.it.language.is_the_projects(obj)]

    def only_from_roots(self, circles: Iterable[Circle]) -> Inspection:
        """For a footprint whose globals and patches have been inspected already, as have those circles."""
        self._own_circles = dict.fromkeys(circles, WHOLE)
        self._looked_up, self._known, self._patches = self.footprint, self.footprint, []
        return self

    @property
    def steps(self) -> int:
        """What it costs the entry point: less than the time that it took, so that skipping pays."""
        return 5 + self.work // 8

    def finish(self) -> None:
        """Goes on to the end, whatever it finds."""
        self._stops_early = False
        self._settle()

    def _has_mattered(self) -> bool:
        footprint = self.footprint
        if (footprint.targets | self.targets) & self.it.wanted or footprint.traits & MUST_BE_FOLLOWED:
            return True
        return self.is_watched

    def _settle(self) -> None:
        """Each round goes by what the footprint named at its start."""
        while not (self._stops_early and self._has_mattered()):
            self._add_loads()
            self.objects.clear()
            self._walk()
            self.work += len(self.objects)
            self.it.spent.inspecting += len(self.objects) // OBJECTS_PER_STEP
            hooks = [(each, WHOLE) for each in self.it.language.run_unnamed(self._searched - self._asked_for_hooks)]
            self.roots += hooks
            self._asked_for_hooks |= self._searched
            if self._bits == self.footprint.bits and not hooks:
                break
            self.footprint = self.footprint.with_bits(self._bits)
        self.targets |= self.footprint.targets
        if self.it.wanted & self.it.reach.sites and not (self._stops_early and self._has_mattered()):
            self.targets |= self.it.outside.behind_mocks() & self.it.reach.sites
            if self.footprint.has_any(Kind.LIBRARY):
                self.targets |= self.it.language.behind_names(self._data())

    def _data(self) -> Iterator[Value]:
        """The walk passes constants by."""
        holders = (*self.objects, *(root.obj for root, _ in self.roots if type(root) is Asked))
        slots = (held for obj in holders if not obj.is_module for held in dict.values(obj.slots))
        for value in (*self.held_values(), *slots):
            yield from value.all() if type(value) is Items else value.options if type(value) is Choice else (value,)

    def _add_loads(self) -> None:
        """What the modules that it may load do as they load, and what their globals may then hold."""
        modules, reach = self.it.modules.slots, self.it.reach
        # Only set-up depends on what an inspection reads, and to note that takes time.
        look: Callable[[Any, str], Value | None] = dict.get if journal.maker is None else _read
        while self._looked_up is not self.footprint:
            known, footprint = self._looked_up, self.footprint
            self._looked_up = footprint
            for path in footprint.names(Kind.LOADS, beyond=known):
                if look(modules, path) is None:
                    self.new_modules.append(path)
                    on_load = reach.on_load(path)
                    self._add(on_load)
                    self.late_modules += [path] if on_load.traits & Trait.READS_ENVIRONMENT else []
            for mark in footprint.names(Kind.GLOBAL, beyond=known):
                path, _, name = mark.rpartition(":")
                self.work += 1
                if not isinstance(module := look(modules, path), Module):
                    self._unloaded.setdefault(path, []).append(name)
                elif (value := look(module.slots, name) if name else module) is not None and type(value) not in DATA:
                    self._globals += [] if self._goes_by(value, name) else [(name, value)]
            for path in [path for path in self._unloaded if footprint.has(Kind.LOADS, path)]:
                for name in self._unloaded.pop(path):
                    behind = reach.behind(path, name)
                    self._add(behind)
                    # Code that may change it lies behind it, such as its class.
                    if behind.has_changing_code or footprint.uses[name] > LOOK or footprint.has(Kind.REBINDS, name):
                        self.changed_modules[path] = None
            self.footprint = footprint.with_bits(self._bits)
            if self._stops_early and self._has_mattered():
                return

    def _goes_by(self, value: Value, name: Hashable) -> bool:
        """Code that calls a library's function by its own name has the traits for it already, and more exact ones."""
        own = value.library_name()
        return bool(own) and own.rpartition(".")[2] == name and bool(self.it.reach.traits_of(own))

    def _add(self, footprint: Footprint) -> None:
        """Many share one number, which may be very long."""
        if id(footprint.bits) not in self._added:
            self._added[id(footprint.bits)] = footprint
            self._bits |= footprint.bits

    def _named_values(self) -> Iterator[tuple[Value, int]]:
        footprint, uses, attributes = self.footprint, self.footprint.uses, self.footprint.attributes
        yield from [(value, uses[name]) for name, value in self._globals]
        news = footprint.with_bits(footprint.bits & ~self._known.bits) if self._known else footprint
        yield from self.it.language.library_state(news)
        # What a test or another module has put in the place of a function or of a library's attribute.
        for name, value in self._patches:
            if attributes[name] or footprint.has(VARIABLE, name):
                yield value, uses[name]

    @cached_property
    def _patches(self) -> list[tuple[str, Value]]:
        found = ((key, dict.get(slots, key)) for slots, key in journal.written() if type(key) is str)
        return [(key, value) for key, value in found if isinstance(value, (Obj, Bound))]

    def _walk(self) -> None:
        self._named_targets |= self.footprint.targets
        self._alters = self.footprint.has_any(Kind.ALTERS)
        pending = [*self.roots, *self._named_values()]
        self._circles = dict(self._own_circles) if self.footprint is self._known else {}
        self.entered, self._gone_beyond = [], {}
        self._let_out = {value for value, use in pending if use == WHOLE}
        wanted = self.it.wanted if self._stops_early else 0
        seen = self.objects
        while pending and not (wanted and (self.targets | self._named_targets) & wanted):
            value, use = pending.pop()
            if type(value) in _INERT:
                if type(value) is Native:
                    undoes = value.name == UNDOES_A_PATCH
                    self._bits |= Trait.ALTERS_PROCESS | Trait.LASTS if undoes else self.it.reach.traits_of(value.name)
                continue
            if value.is_open:
                value = current(value)
            if type(value) is Choice:
                pending += [(option, use) for option in value.options]
            elif isinstance(value, Obj):
                if seen.get(value, -1) < use:
                    seen[value] = use
                    pending += self._inside(value, use)
            elif type(value) is Items:
                pending += [(element, use) for element in value.all() if type(element) is not Const]
            elif type(value) is Link:
                scope: Obj | None = getattr(value.read, "scope", None)
                held = scope and scope.slots.get(getattr(value.read, "name", ""))
                pending += [(held, use)] if held else []
            elif type(value) is Asked:
                pending += self._asked_for(value, use)
            elif type(value) is Bound:
                pending += [(value.function, use), (value.receiver, WHOLE if self._may_change_own(value) else use)]
            else:
                pending += [(part, use) for part in parts_of(value)]

    def _may_change_own(self, method: Bound) -> bool:
        facts = facts_of_methods(self.it, method.function)
        return not facts or any(OWN_OBJECT in each.stores or OWN_OBJECT in each.exposes for each in facts)

    def _asked_for(self, asked: Asked, use: int) -> Iterator[tuple[Value, int]]:
        self.changed.update({asked.obj: None} if asked.is_assigned else {})
        return ((member, max(self.footprint.uses[name], _within(use))) for name, member in asked.members)

    def _inside(self, obj: Obj, use: int) -> Iterable[tuple[Value, int]]:
        language = self.it.language
        if traits := self.it.reach.traits_of(obj.library_name()):
            self._bits |= traits
        if (use == WHOLE and self._may_alter(obj)) or (obj.makes_members_up and self._alters):
            self.altered[obj] = None
        if type(obj) is Function:
            return self._inside_function(obj)
        if type(obj) is Unknown:
            # Whatever a skipped call could get to is of no interest, or else lies behind its gap.
            self.is_watched = self.is_watched or (obj.lost and obj.cause not in self.it.skipped)
            return [*((part, use) for part in (obj.keeper, obj.fields) if part is not None), *self._behind(obj, use)]
        if language.is_built_in(obj) or not obj.is_visible:
            return ()
        is_the_projects = language.is_the_projects(obj)
        if use == WHOLE and not obj.is_container and not is_the_projects:
            self.targets |= obj.reach_beyond(self._searched) & self.it.reach.sites
        if is_the_projects or isinstance(obj, (Module, Fields)):
            return self._members(obj, use, is_the_projects=is_the_projects)
        # A container, or a library's object, whose model may use all that it holds.
        self.holds_resource = self.holds_resource or obj.is_watched(self._names)
        self.is_watched = self.is_watched or (self.it.wanted == -1 and self.holds_resource)
        if _may_change(obj, use):
            self.changed[obj] = None
        inner, by_name = WHOLE if use >= ELEMENTS else use, []
        if not obj.is_container:
            found = search([obj], self._searched) if obj.calls_what_it_holds else obj.reach_beyond(self._searched)
            self.targets |= found & self.it.reach.sites
            if (classes := obj.inherits_from()) and (use or any(map(_changes_at_any_use, classes))):
                self.used_by_models[obj], inner = None, WHOLE
            if inner != WHOLE:
                named = ((key, held) for key, held in obj.slots.items() if type(key) is str and self._names(key))
                by_name = [(held, self.footprint.uses[key]) for key, held in named]
        keys = obj.objects_among_keys() if isinstance(obj, Table) else ()
        parts = (*obj.slots.values(), *keys, *parts_of(obj))
        return [*((part, inner) for part in parts if type(part) is not Const), *by_name]

    def _behind(self, unknown: Unknown, use: int) -> Iterator[tuple[Value, int]]:
        """What it may be or hold, if a skipped call left it."""
        for circle in self.it.circles.around(unknown.leftovers) if unknown.leftovers else ():
            if self._circles.get(circle, -1) < use:
                self._circles[circle] = use
                yield from ((gain.value, gain.use) for gain in circle.gains())
                has_news = cache(lambda earlier: bool(self.footprint.bits & ~earlier.bits))
                for obj, earlier in circle.entered.items():
                    yield from self._beyond(obj, earlier, use) if has_news(earlier) else ()
                self.entered += circle.entered if use > LOOK else ()

    def _beyond(self, obj: Obj, earlier: Footprint, use: int) -> Iterator[tuple[Value, int]]:
        """What this code may do with an object that the earlier didn't."""
        footprint = self.footprint
        if footprint.traits & ~earlier.traits & Trait.COMPUTES_NAMES and use == WHOLE:
            yield obj, use
            return
        for holder in (obj, *_bases(obj, self.it)):
            if (holder, earlier) not in self._gone_beyond:
                stored = self._gone_beyond[holder, earlier] = list[Hashable]()
                for name, value in [pair for pair in _named_among(holder) if footprint.attributes[str(pair[0])]]:
                    stored += [name] if footprint.has(Kind.STORES, key := str(name)) else ()
                    if not earlier.attributes[key] or footprint.uses[key] > earlier.uses[key]:
                        yield value, footprint.uses[key]
            stored = self._gone_beyond[holder, earlier] if use > LOOK else []
            if not all(is_blurred(dict.get(obj.slots, name, MISSING)) for name in stored):
                self.changed[obj] = None

    def _may_alter(self, obj: Obj) -> bool:
        language = self.it.language
        if not self._alters or obj.is_open or language.is_built_in(obj) or not obj.is_visible:
            return False
        if obj.is_container:
            return isinstance(obj, Seq) and obj.kind == "array"
        if language.is_the_projects(obj) and not obj.holds_state():
            return not isinstance(obj.as_key(), Seq) or self._names("__setattr__")
        if language.is_the_projects(obj):
            return (name := obj.name_as_a_base()) is not None and self._is_let_out_by_name(obj, name)
        if type(obj) is Function and language.items_are_attributes:
            # Any `a[key] = b` may assign an attribute there, but hardly of each handler in a list.
            has_data = any(type(key) is str and key != "prototype" for key in obj.slots)
            return has_data or self._is_let_out_by_name(obj, obj.node.name)
        is_a_librarys = type(obj) is Fields or (bool(obj.inherits_from()) and obj.holds_state())
        return is_a_librarys or isinstance(obj, (Function, Module))

    def _is_let_out_by_name(self, obj: Obj, own_name: str) -> bool:
        return obj in self._let_out or self.footprint.has(EXPOSES, own_name)

    def _inside_function(self, function: Function) -> Iterator[tuple[Value, int]]:
        module = function.closure.module
        if function.closure is not module and not function.slots and _only_gives(function.node):
            return  # In JavaScript, its footprint would be that of the whole function around it.
        if not module.is_model and function not in self._functions:
            self._functions.add(function)
            footprint = footprint_of(self.it, function)
            self._add(footprint)
            self._named_targets |= footprint.targets
        scope: Scope | None = function.closure
        while scope is not None and scope.parent is not None:
            if scope not in self.objects:
                self.objects[scope] = WHOLE
                if any(self.footprint.has(Kind.STORES, str(key)) for key in scope.slots):
                    self.changed[scope] = None
            scope = scope.parent
        yield from ((value, ELEMENTS if _is_filled_memo(value) else WHOLE) for value in captured_by(function))
        yield from ((value, WHOLE) for value in function.defaults.values())
        for key, value in function.slots.items():
            if type(value) is not Bound or not _is_filled_memo(value.receiver) or self._may_ask_for(str(key)):
                yield value, WHOLE

    def _may_ask_for(self, name: str) -> bool:
        return self._names(name) or bool(self.footprint.traits & Trait.COMPUTES_NAMES)

    def _members(self, obj: Obj, use: int, *, is_the_projects: bool) -> Iterator[tuple[Value, int]]:
        footprint = self.footprint
        sees_all = bool(footprint.traits & Trait.COMPUTES_NAMES) and (use == WHOLE or is_the_projects)
        holders = [obj, *_bases(obj, self.it)] if is_the_projects else [obj]
        is_class = is_the_projects and not obj.holds_state()
        is_value = is_class and obj.stands_for_a_value()
        asks_methods = use != WHOLE or is_value
        is_handed_out = is_the_projects and (
            use == WHOLE or is_class or sees_all or self.it.language.extends_a_library(obj)
        )
        is_handed_out = is_handed_out and self._may_lead_on(obj)
        assigns_own = is_let_out = False
        attributes, uses, least = footprint.attributes, footprint.uses, _within(use)
        for holder in holders:
            for key, value in holder.slots.items() if sees_all or is_handed_out else _named_among(holder):
                if type(value) is Const or (type(key) is tuple and not self._reaches(key, is_own=holder is obj)):
                    continue
                if type(key) is not str:
                    yield value, use
                elif (
                    attributes[key]
                    or (is_class if key in CONSTRUCTORS else sees_all or is_handed_out)
                    or (key[:2] == "__" and is_implicit(key))
                ):
                    if type(value) is Function and value.closure.module.is_model and holder is not obj:
                        yield from self._for_a_models_method(obj, holder)
                    assigns_own = assigns_own or (holder is not obj and self.it.language.caches(value))
                    is_open_question = holder is not obj and asks_methods and not (assigns_own and is_let_out)
                    for facts in facts_of_methods(self.it, value) if is_open_question else ():
                        assigns_own = assigns_own or OWN_OBJECT in facts.stores
                        is_let_out = is_let_out or OWN_OBJECT in facts.exposes
                    if is_the_projects or not self._goes_by(value, key):
                        yield value, WHOLE if sees_all and use == WHOLE else max(uses[key], least)
        parts, traits_of = (each for each in parts_of(obj) if each not in holders), self.it.reach.traits_of
        yield from ((part, use) for part in parts if is_the_projects or not traits_of(part.library_name()))
        if is_let_out and (is_value or not is_class):
            yield obj, WHOLE
        if is_the_projects and (assigns_own and is_value if is_class else use == WHOLE or assigns_own):
            self.changed[obj] = None
        for cls in (each for each in holders if is_the_projects and not each.holds_state()):
            if footprint.traits & Trait.REBINDS and any(footprint.has(Kind.REBINDS, str(key)) for key in cls.slots):
                self.changed[cls] = None

    def _for_a_models_method(self, obj: Obj, prototype: Obj) -> Iterator[tuple[Value, int]]:
        """It has no footprint, and may change what any of its fellows asks `this` for."""
        methods = (each.node for each in dict.values(prototype.slots) if type(each) is Function)
        asked = frozenset[str]().union(*map(_asked_of_this, methods))
        return ((value, WHOLE) for key, value in obj.slots.items() if key in asked)

    def _reaches(self, key: tuple[object, ...], *, is_own: bool) -> bool:
        return self._names(key[0].name) if key and type(key[0]) is ReachedBy else is_own

    def _may_lead_on(self, obj: Obj) -> bool:
        """A library may call any method. Their syntax gives a quick answer, which forgets what is loaded already."""
        it, searched = self.it, set[Value]()
        if it.language.libraries_look_inside:
            self.targets |= obj.reach_beyond(self._searched) & it.reach.sites
            return False
        wanted = it.wanted & it.reach.sites
        targets = search([obj], searched, until=wanted, cleared=self._cleared) & it.reach.sites
        self.targets |= targets & ~wanted
        self._cleared |= set() if targets & wanted else searched
        return bool(targets & wanted)

    def _names(self, name: str) -> bool:
        return bool(self.footprint.attributes[name])


def footprint_of(it: Interpreter, function: Function) -> Footprint:
    module, node = function.closure.module, function.node
    is_inner = function.closure is not module and not module.is_model and node.name != ir.GENERATOR_EXPRESSION
    ask = it.reach.inner_footprint if is_inner else it.reach.footprint
    found = ask("" if module.is_model else module.path, node.line)
    return found.with_bits(found.bits | Trait.RUNS_TEXT) if module.is_text else found


def inspected(it: Interpreter, values: Iterable[Value], footprint: Footprint | None = None) -> Inspection:
    """All that code can get at if it is handed these."""
    with journal.only_looking():
        inspection = Inspection(it, footprint or it.reach.footprint("", 0), [(each, WHOLE) for each in values])
        inspection.finish()
    return inspection


def may_get_to(it: Interpreter, targets: int, code: Iterable[Value], handed: Iterable[Value] = ()) -> bool:
    with journal.only_looking():
        roots = [*((each, CALLED) for each in code), *((each, LOOK) for each in handed)]
        inspection = Inspection(it, it.reach.footprint("", 0), roots)
        inspection.finish()
    return bool(_charged(inspection).targets & targets)


def sites_behind(it: Interpreter, *values: Value) -> int:
    """Those that code could get to through the values, also by what their functions find in globals."""
    return (reach_of(*values) | _charged(inspected(it, values)).targets) & it.reach.sites


def _charged(inspection: Inspection) -> Inspection:
    """In a large heap, one takes as long as thousands of statements."""
    it = inspection.it
    if it.steps > it.fuel_limit:
        raise OutOfFuel
    it.steps += inspection.work // 8
    return inspection


def _named_among(holder: Obj) -> Iterable[tuple[Hashable, Value]]:
    """Its slots, for one who only takes those that some code names. A module's new function is no news then."""
    if type(holder.slots) is SharedSlots:
        journal.reads.add((holder.slots, EVERY_KEY))
    return dict.items(holder.slots)


def _read(slots: dict[Hashable, Value], key: str) -> Value | None:
    return slots.get(key)


def _within(use: int) -> int:
    """What a use of an object means for each of its members."""
    return ELEMENTS if use == ELEMENTS else LOOK


def _may_change(obj: Obj, use: int) -> bool:
    if isinstance(obj, Seq):
        return obj.kind == "iterator" or (use == WHOLE and obj.kind not in ("tuple", "frozenset"))
    return obj.position is not None or (use == WHOLE and isinstance(obj, Table))


def _changes_at_any_use(cls: Obj) -> bool:
    return not dict.keys(cls.slots).isdisjoint(("__call__", "__next__", "__missing__"))


@lru_cache(maxsize=4096)
def _only_gives(function: ir.Function) -> bool:
    """Whether it does no more than give literals or its own arguments, as most fakes in a test do."""
    nodes = nodes_among(function.body.statements())
    required = {each.name for each in function.parameters if each.default is None}
    return all(isinstance(node, _GIVING) or (type(node) is ir.Name and node.name in required) for node in nodes)


@lru_cache(maxsize=1024)
def _asked_of_this(method: ir.Function) -> frozenset[str]:
    nodes = nodes_among(method.body.statements())
    asking = (node for node in nodes if type(node) is ir.Attribute)
    return frozenset(node.name for node in asking if type(node.target) is ir.Name and node.target.name == "this")


def _is_filled_memo(value: Value) -> bool:
    return type(value) is Table and value.is_memo and any(MISSING not in options(held) for _, held in value.entries())


def _bases(obj: Obj, it: Interpreter) -> list[Obj]:
    return [base for base in obj.inherits_from() if not it.language.is_built_in(base)]
