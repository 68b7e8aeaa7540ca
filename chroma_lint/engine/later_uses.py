"""What it may do to use an unknown that a skipped call left. It may be any code or object of the call's circle."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from chroma_lint.engine.circles import MAX_BLAMED, Circle, Gain
from chroma_lint.engine.disturbing import perhaps_disturb
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.forgetting import Changes, forget_again, forget_members, forget_methods
from chroma_lint.engine.inspection import Inspection
from chroma_lint.engine.joins import is_blurred, join_paths, objects_in
from chroma_lint.engine.journal import journal
from chroma_lint.engine.keepers import within
from chroma_lint.engine.leftovers import Leftover
from chroma_lint.engine.source import WHOLE
from chroma_lint.engine.values import MISSING, Cause, Obj, Unknown, Value, options
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


def may_run(values: Iterable[Value]) -> None:
    """These values are used in a way that runs them, if they are code."""
    if own := behind(values):
        _use_gains(own)
        for circle in own[0].it.circles.around(own):
            _forget_again(circle, own)
            own[0].it.outside.may_remove(circle.removable, own[0].unknown.cause)


def may_look(values: Iterable[Value]) -> None:
    """For a use that only runs a special method, such as the one that gives a length."""
    if own := behind(values):
        _use_gains(own)


def may_keep(it: Interpreter, target: Value, values: Sequence[Value]) -> None:
    """An unknown is given a member, an element or arguments. Any code of its circle may then be run on those."""
    if own := behind([target]):
        given = [each for value in values for each in objects_in(value)]
        it.circles.join(own[0], [*own[1:], *behind(within(it, values))])
        for circle in it.circles.around(own) if values else ():
            _hand_outside(circle, values, own[0])
            gains = [Gain(each, WHOLE, own[0]) for each in given if circle.is_new(each, WHOLE)]
            if gains or circle.not_entered_with(circle.names):
                _take(it, gains or [Gain(own[0].unknown, WHOLE, own[0])])


def _hand_outside(circle: Circle, values: Sequence[Value], by: Leftover) -> None:
    """The circle's code may pass them to a library, or take them for the paths of files."""
    outside = by.it.outside
    if circle.uses_libraries:
        with journal.only_looking():
            perhaps_disturb(by.it, values, by.unknown)
    if circle.traits & (Trait.WRITES_FILES | Trait.REMOVES_FILES) and (paths := outside.temporary_paths(values)):
        if circle.traits & Trait.WRITES_FILES:
            outside.forget_files(by.unknown)
        if circle.traits & Trait.REMOVES_FILES:
            circle.removable |= dict.fromkeys(paths)
            outside.may_remove(paths, by.unknown.cause)


def may_read(it: Interpreter, target: Value, name: Hashable | None) -> None:
    """What lies under that name, or under any, comes within the reach of the code that uses the unknown."""
    for circle in it.circles.around(behind([target])):
        holders = [pair for pair in circle.holders.items() if name is None or name in dict.keys(pair[0].slots)]
        members = ((each, by) for holder, by in holders for each in _members(holder, name))
        _take(it, [Gain(each, WHOLE, by) for each, by in members if circle.is_new(each, WHOLE)])


def may_overwrite_any(it: Interpreter, target: Value) -> None:
    """What the project has put into an unknown, now that it puts in more under a computed key."""
    if type(target) is Unknown:
        perhaps_disturb(it, [target], Unknown(Cause("a computed key is assigned", it.place()), doubtful=True))


def may_assign(it: Interpreter, target: Value, name: Hashable | None) -> None:
    if name is None:
        may_overwrite_any(it, target)
    for obj, by in [pair for circle in it.circles.around(behind([target])) for pair in circle.let_out.items()]:
        if name is None or any(name in dict.keys(holder.slots) for holder in (obj, *obj.inherits_from())):
            forget_members(it, obj, by.unknown, list(obj.slots) if name is None else [name])
            forget_methods(it, obj, lambda method: method == name, by.unknown)


def as_stored_in(target: Unknown, value: Value) -> Value:
    """What a member holds once it is assigned. Other code may know the same object, and assign it again unseen."""
    if not target.leftovers:
        return value
    cause = behind([target])[0].unknown.cause
    other = Unknown(cause, doubtful=True)
    other.leftovers = target.leftovers
    return join_paths([(value, None), (other, cause)], None, cause.place)


def may_pass_on(inspection: Inspection, leftover: Leftover) -> None:
    """A skipped call has met what earlier ones left. It may have run their code on the objects that it let out."""
    for circle in leftover.it.circles.around([leftover]) if leftover.met else ():
        handed = [value for value, use in inspection.roots if use == WHOLE]
        _hand_outside(circle, handed, leftover)
        if circle.not_entered_with(circle.names):
            _take(leftover.it, [Gain(leftover.unknown, WHOLE, leftover)])


def leave_behind(inspection: Inspection, changes: Changes, unknown: Unknown, met: Sequence[Leftover]) -> Leftover:
    met = [*met, *behind([unknown, *inspection.objects])]
    leftover = Leftover(inspection, changes, unknown, met)
    inspection.it.circles.join(leftover, met)
    for trove in (inspection.it.entry.raised, inspection.it.entry.recorded):
        trove.add([unknown])
    inspection.it.spent.inspecting += len(changes.changed) + len(leftover.uses) // 8
    return leftover


def behind(values: Iterable[Value]) -> list[Leftover]:
    """The latest comes first."""
    found = (each.leftovers for value in values if value.is_open for each in options(value) if type(each) is Unknown)
    return sorted(frozenset[Leftover]().union(*found), key=_age, reverse=True)


def _age(leftover: Leftover) -> tuple[int, Place]:
    return leftover.unknown.born, leftover.unknown.cause.place


def _members(holder: Obj, name: Hashable | None) -> Iterator[Value]:
    held = dict.values(holder.slots) if name is None else [dict.__getitem__(holder.slots, name)]
    return (each for value in held for each in objects_in(value))


def _forget_again(circle: Circle, own: list[Leftover]) -> None:
    for obj, key in circle.take_overwritten():
        writers = (each for each in (*own, *reversed(circle.watchers[obj])) if each.may_write(obj, key))
        if is_blurred(dict.get(obj.slots, key, MISSING)):
            continue
        with journal.only_looking():
            if (writer := next(writers, None)) is not None:
                forget_again(writer.it, writer.changes, (obj, key), writer.unknown)
            elif (by := circle.let_out.get(obj)) is not None and circle.may_store(key):
                forget_members(by.it, obj, by.unknown, [key])


def _use_gains(own: list[Leftover]) -> None:
    for circle in own[0].it.circles.around(own):
        _take(own[0].it, circle.gains())


def _take(it: Interpreter, gains: Sequence[Gain]) -> None:
    """Accounts for all that the code may do with them. What it could do before is accounted for already."""
    if not gains:
        return
    owners = sorted({each.by: None for each in gains}, key=_age, reverse=True)
    known = reduce(or_, (each.footprint for each in owners))
    with journal.only_looking():
        # New code may be run on any object of the circle, for which the unknown stands.
        roots = dict.fromkeys([*((each.value, each.use) for each in gains), (owners[0].unknown, WHOLE)])
        inspection = Inspection(it, known, roots, only_from_roots=True)
        inspection.finish()
        news = inspection.footprint.without(known)
        targets = inspection.targets & ~known.targets | it.reach.beyond_names(news.traits)
        targets |= it.entry.targets if news.traits & (Trait.ALTERS_PROCESS | Trait.LASTS) else 0
        for cause in list(dict.fromkeys(each.unknown.cause for each in owners))[:MAX_BLAMED]:
            it.note_gap(cause, targets & it.wanted)
        unknown, changes = Unknown(owners[0].unknown.cause, doubtful=True), Changes.of(inspection, beyond=known)
        leftover = leave_behind(inspection, changes, unknown, owners[:1])
    if news.traits & (Trait.STARTS_WORK | Trait.AWAITS):
        it.language.leave_writing(leftover)
    if news.traits & Trait.STARTS_WORK:
        it.language.leave_running([unknown], targets)
    if news.traits & Trait.LASTS:
        it.outside.forget_environment(unknown)
    it.steps += inspection.steps
