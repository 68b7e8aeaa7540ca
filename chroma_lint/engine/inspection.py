"""What a call could get at without being followed.

Code can only run or change what it can get a reference to: through its arguments, its closure and the globals that it
names. So this walks the heap from those, and adds the footprint of each function that it meets, until nothing is new.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.effort import OutOfFuel
from chroma_lint.engine.footprint import Footprint, Kind, Trait
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.journal import journal
from chroma_lint.engine.members import Members, Reached, goes_by, holders_of
from chroma_lint.engine.parameters import Asked
from chroma_lint.engine.source import CALLED, LOOK, WHOLE
from chroma_lint.engine.values import Bound, Choice, Fields, Function, Items, Module, Obj, Value
from chroma_lint.engine.walking import DATA, Walk
from chroma_lint.engine.watching import changes_watched_state

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

OBJECTS_PER_STEP = 2
LEAST_STEPS = 5
MUST_BE_FOLLOWED = (
    Trait.ALTERS_PROCESS | Trait.LASTS | Trait.LOADS_ANYTHING | Trait.RUNS_TEXT | Trait.ASKS_BY_NAME
) | (Trait.LEADS_ANYWHERE | Trait.SENDS_REQUESTS)


class Inspection(Walk):
    def __init__(
        self, it: Interpreter, footprint: Footprint, roots: Iterable[Reached], *, only_from_roots: bool = False
    ) -> None:
        """`only_from_roots` is for the code that skipped calls made. What that finds in globals has been inspected."""
        Walk.__init__(self, it, footprint)
        self.roots = list(roots)
        self.new_modules: list[str] = []
        """Those that it may be the first to load."""
        self.late_modules: list[str] = []
        """Those of them whose values depend on when that happens."""
        self._work = 0
        self._known = self._looked_up = footprint if only_from_roots else None
        self._asked_for_hooks: set[Value] = set()
        self._let_out: set[Value] = set()
        self._stops_early = True
        self._globals: list[tuple[str, Value]] = []
        self._paths: set[str] = set()
        self._unloaded: dict[str, list[str]] = {}
        self._of_new_modules: dict[tuple[str, str], bool] = {}
        """The globals that it names there, each with whether code that may change it lies behind it."""
        self._uses_of_patches: dict[str, int] = {}
        self._searched_for_names = 0
        """How many of the objects."""

    def with_roots(self, values: Iterable[Value]) -> Inspection:
        """A finished inspection of these values too, at the cost of what they add. The heap must be as it was."""
        more = copy(self)
        vars(more).update((name, copy(held)) for name, held in vars(self).items() if type(held) in (dict, list, set))
        vars(more).pop("altered", None)
        more._members, more._work = Members(more), 0
        more.roots += [(each, WHOLE) for each in values]
        with journal.only_looking():
            more.finish()
        return more

    def matters(self) -> bool:
        """Whether the code may get to a wanted target, or change the process or what is being watched."""
        self._settle()
        return self._has_mattered() or changes_watched_state(self)

    def finish(self) -> None:
        """Goes on to the end, whatever it finds."""
        self._stops_early = False
        self._settle()

    @property
    def steps(self) -> int:
        """What it costs the entry point: less than the time that it took, so that skipping pays."""
        return LEAST_STEPS + self._work // 5

    def held_values(self) -> list[Value]:
        """What the code is handed, and the objects that it can get to."""
        return [*(value.obj if type(value) is Asked else value for value, _ in self.roots), *self.objects]

    def modules_named(self) -> Iterator[Obj]:
        """Those that are loaded, of whose globals the code names one."""
        return (each for path in sorted(self._paths) for each in self.it.copies_of(path))

    def let_out_in_part(self) -> list[Obj]:
        """The objects that the code may pass on, and whose members were only entered if it names them."""
        whole = (obj for obj, use in self.objects.items() if use == WHOLE and not obj.is_container)
        return [obj for obj in whole if obj.is_module or self.it.language.is_the_projects(obj)]

    @property
    def changed_modules(self) -> list[str]:
        """Those that aren't loaded, and whose state it may change."""
        uses, has = self.footprint.uses, self.footprint.has
        named = self._of_new_modules.items()
        changed = (path for (path, name), has_code in named if has_code or uses[name] > LOOK or has(Kind.REBINDS, name))
        return list(dict.fromkeys(changed))

    def added_to_classes(self) -> Iterator[tuple[Obj, str]]:
        """The attributes that a class lacks, and that a method of its own or of its metaclass may give it."""
        own = filter(self.it.language.is_the_projects, self.objects) if self.assigning_to_classes else ()
        for cls in dict.fromkeys(each for obj in own for each in holders_of(self.it, obj) if not each.holds_state()):
            holders = holders_of(self.it, cls)
            names = (self.assigning_to_classes.get(each) or () for each in (*holders, *cls.metaclasses()))
            lacking = {name for each in names for name in each if all(name not in held.slots for held in holders)}
            yield from ((cls, name) for name in sorted(lacking))

    @cached_property
    def altered(self) -> list[Obj]:
        """The objects whose attributes it may assign, apart from the project's instances."""
        objects = self.objects.items() if self.footprint.has_any(Kind.ALTERS) else ()
        return [obj for obj, use in objects if obj.makes_members_up or (use == WHOLE and self._may_alter(obj))]

    def _has_mattered(self) -> bool:
        footprint = self.footprint
        if (footprint.targets | self.targets) & self.it.wanted or footprint.traits & MUST_BE_FOLLOWED:
            return True
        return self.is_watched

    def _is_cut_short(self) -> bool:
        return self._stops_early and self._has_mattered()

    def _settle(self) -> None:
        """Each round goes by what the footprint named at its start."""
        it = self.it
        while not self._is_cut_short():
            self._add_loads()
            pending = [] if self._is_cut_short() else [*self.roots, *self._named_values()]
            self._let_out.update([value for value, use in pending if use == WHOLE])
            entered = self._walk(pending, it.wanted if self._stops_early else 0)
            self._work += entered
            it.spent.inspecting += entered // OBJECTS_PER_STEP
            hooks = [(each, WHOLE) for each in it.language.run_unnamed(self.searched - self._asked_for_hooks)]
            self.roots += hooks
            for circle in self.circles if self._known else ():
                self.add(circle.names)
            self._asked_for_hooks |= self.searched
            if self.bits == self.footprint.bits and not hooks:
                break
            self.footprint = self.footprint.with_bits(self.bits)
        self.targets |= self.footprint.targets
        if self._is_cut_short():
            return
        self.changed.update(dict.fromkeys(self._with_assigned_variables()))
        if it.wanted & it.reach.sites:
            self.targets |= it.outside.behind_mocks() & it.reach.sites
            if self.footprint.has_any(Kind.LIBRARY):
                self.targets |= it.language.behind_names(self._data())

    def _with_assigned_variables(self) -> Iterator[Obj]:
        """The scopes and classes."""
        footprint, language = self.footprint, self.it.language
        yield from (each for each in self._scopes if any(footprint.has(Kind.STORES, str(key)) for key in each.slots))
        own = filter(language.is_the_projects, self.objects) if footprint.traits & Trait.REBINDS else ()
        for holder in dict.fromkeys(each for obj in own for each in holders_of(self.it, obj)):
            if not holder.holds_state() and any(footprint.has(Kind.REBINDS, str(key)) for key in holder.slots):
                yield holder
        # It may get at an object's class, and assign to that.
        let_out = (obj for obj, use in self.objects.items() if use == WHOLE and language.is_the_projects(obj))
        bases = (each for obj in let_out for each in holders_of(self.it, obj)[1:])
        for cls in dict.fromkeys(bases) if footprint.uses["__class__"] == WHOLE else ():
            if any(type(key) is str and footprint.has(Kind.ALTERS, key) for key in cls.slots):
                yield cls

    def _data(self) -> Iterator[Value]:
        """The walk passes constants by."""
        news = list(islice(self.objects, self._searched_for_names, None))
        self._searched_for_names = len(self.objects)
        holders = [*news, *(root.obj for root, _ in self.roots if type(root) is Asked)]
        slots = [held for obj in holders if not obj.is_module for held in dict.values(obj.slots)]
        for value in (*(root for root, _ in self.roots), *holders, *slots):
            yield from value.all() if type(value) is Items else value.options if type(value) is Choice else (value,)

    def _add_loads(self) -> None:
        """What the modules that it may load do as they load, and what their globals may then hold."""
        modules, reach, copies = self.it.modules.slots, self.it.reach, dict[str, list[Module]]()
        # Only set-up depends on what an inspection reads, and to note that takes time.
        look: Callable[[Any, str], Value | None] = dict.get if journal.maker is None else _read
        while self._looked_up is not self.footprint:
            known, footprint = self._looked_up, self.footprint
            self._looked_up = footprint
            for path in footprint.names(Kind.LOADS, beyond=known):
                if look(modules, path) is None:
                    self.new_modules.append(path)
                    on_load = reach.on_load(path)
                    self.add(on_load)
                    self.late_modules += [path] if on_load.traits & Trait.READS_ENVIRONMENT else []
            for mark in footprint.names(Kind.GLOBAL, beyond=known):
                path, _, name = mark.rpartition(":")
                self._work += 1
                self._paths.add(path)
                if not isinstance(look(modules, path), Module):
                    self._unloaded.setdefault(path, []).append(name)
                if path not in copies:
                    copies[path] = self.it.copies_of(path)
                for module in copies[path]:
                    if (value := look(module.slots, name) if name else module) is not None and type(value) not in DATA:
                        self._globals += [] if goes_by(self.it, value, name) else [(name, value)]
            for path in [path for path in self._unloaded if footprint.has(Kind.LOADS, path)]:
                for name in self._unloaded.pop(path):
                    behind = reach.behind(path, name)
                    self.add(behind)
                    self._of_new_modules[path, name] = behind.has_changing_code
            self.footprint = footprint.with_bits(self.bits)
            if self._is_cut_short():
                return

    def _named_values(self) -> Iterator[Reached]:
        footprint, uses, attributes = self.footprint, self.footprint.uses, self.footprint.attributes
        yield from [(value, uses[name]) for name, value in self._globals]
        yield from self.it.language.library_state(footprint.without(self._known) if self._known else footprint)
        for name, holders in () if self._known else self._patched.items():
            is_named = attributes[name] or footprint.has(Kind.VARIABLE, name)
            if is_named and (use := uses[name]) > self._uses_of_patches.get(name, -1):
                self._uses_of_patches[name] = use
                held = [dict.get(slots, name) for slots in holders]
                yield from [(value, use) for value in held if isinstance(value, (Obj, Bound))]

    @cached_property
    def _patched(self) -> dict[str, list[dict[Hashable, Value]]]:
        """By name: where a test or another module may have replaced a function or a library's attribute."""
        found = defaultdict[str, list[dict[Hashable, Value]]](list)
        for slots, key in journal.written():
            if type(key) is str:
                found[key].append(slots)
        return found

    def _may_alter(self, obj: Obj) -> bool:
        language = self.it.language
        if obj.is_open or language.is_built_in(obj) or not obj.is_visible:
            return False
        if obj.is_container:
            return isinstance(obj, Seq) and obj.kind == "array"
        if language.is_the_projects(obj) and not obj.holds_state():
            return not isinstance(obj.as_key(), Seq) or bool(self.footprint.attributes["__setattr__"])
        if language.is_the_projects(obj):
            return (name := obj.name_as_a_base()) is not None and self._is_let_out_by_name(obj, name)
        if type(obj) is Function and language.items_are_attributes:
            # Any `a[key] = b` may assign an attribute there, but hardly of each handler in a list.
            has_data = any(type(key) is str and key != "prototype" for key in obj.slots)
            return has_data or self._is_let_out_by_name(obj, obj.node.name)
        is_a_librarys = type(obj) is Fields or (bool(obj.inherits_from()) and obj.holds_state())
        return is_a_librarys or obj.has_setters or isinstance(obj, (Function, Module))

    def _is_let_out_by_name(self, obj: Obj, own_name: str) -> bool:
        return obj in self._let_out or self.footprint.has(Kind.EXPOSES, own_name)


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
    return it.reach.sites and (reach_of(*values) | _charged(inspected(it, values)).targets) & it.reach.sites


def _charged(inspection: Inspection) -> Inspection:
    """In a large heap, one takes as long as thousands of statements."""
    it = inspection.it
    if it.steps > it.fuel_limit:
        raise OutOfFuel
    it.steps += inspection.steps - LEAST_STEPS
    return inspection


def _read(slots: dict[Hashable, Value], key: str) -> Value | None:
    return slots.get(key)
