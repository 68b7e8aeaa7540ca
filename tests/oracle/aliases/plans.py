"""Random plans that pass one payload through holders which several variables share, in no particular language."""

import random
from dataclasses import dataclass, replace

PHASES = ("import", "fixture", "first test", "test")
MAX_DEPTH = 3
LENGTH = 22


@dataclass(frozen=True)
class Action:
    """It binds the variable `name`. A type is the kinds of holder around a step, outermost first."""

    name: str
    verb: str
    operands: tuple
    type: tuple | None
    phase: str
    seed: int
    """Picks its spelling."""


@dataclass(frozen=True)
class Plan:
    actions: tuple
    fires: bool
    """Whether the payload is called."""


class _Cell:
    def __init__(self, value):
        self.value = value


class _View:
    def __init__(self, cell):
        self.cell = cell

    @property
    def value(self):
        return self.cell.value


def _innermost(value):
    return value if callable(value) else _innermost(value.value)


_MEANINGS = {
    "idle": lambda: lambda: None,
    "make": _Cell,
    "read": lambda holder: holder.value,
    "write": lambda holder, value: setattr(holder, "value", value),
    "same": lambda value: value,
    "view": _View,
    "defer": lambda holder: lambda: _innermost(holder)(),
    "defer_write": lambda holder, value: lambda: setattr(holder, "value", value),
    "fire": lambda step: step(),
}
_VERBS = ("make", "make", "read", "write", "write", "same", "view", "defer", "defer", "defer_write", "fire")


def _fires(actions):
    """None for actions that can't run."""
    fired, values = [], {}
    meanings = {**_MEANINGS, "payload": lambda: lambda: fired.append(True)}
    try:
        for action in actions:
            values[action.name] = meanings[action.verb](*(values[name] for name in action.operands))
    except (KeyError, RecursionError):
        return None
    return bool(fired)


def _choose(dice, verb, types, kinds):
    """The operands and the type of the result, or None if no variable fits."""
    first = dice.choice(list(types))
    own = types[first]
    if verb in ("write", "defer_write"):
        fitting = [name for name in types if own and own[0] != "view" and types[name] == own[1:]]
        return ((first, dice.choice(fitting)), None if verb == "write" else ()) if fitting else None
    fits, result = {
        "make": (len(own) < MAX_DEPTH, (dice.choice(kinds), *own)),
        "read": (bool(own), own[1:]),
        "same": (True, own),
        "view": (bool(own), ("view", *own[1:])),
        "defer": (bool(own), ()),
        "fire": (not own, None),
    }[verb]
    return ((first,), result) if fits else None


def _draw(dice, kinds, phases):
    actions, arrival = [], dice.randrange(LENGTH * 2 // 3)
    for number, phase in enumerate(sorted(dice.choices(phases, k=LENGTH), key=PHASES.index)):
        visible = (each for each in actions if each.phase != "first test" or phase == "first test")
        types = {each.name: each.type for each in visible if each.type is not None}
        verb, chosen = "payload" if number == arrival else "idle", ((), ())
        while types and number != arrival and not (chosen := _choose(dice, verb := dice.choice(_VERBS), types, kinds)):
            pass
        actions.append(Action(f"v{number}", verb, *chosen, phase, dice.getrandbits(32)))
    return actions


def _essential(actions):
    for action in reversed(actions):
        if _fires(fewer := [each for each in actions if each is not action]):
            actions = fewer
    return actions


def _through_a_function(dice, action, types, kinds, phases):
    """The read or write is done by a function that is made beforehand, and may be passed through a holder."""
    lasting = PHASES[: min(2, PHASES.index(action.phase))]
    phase = dice.choice([action.phase, *(each for each in phases if each in lasting)])
    own, kind = types[action.operands[0]][:1], dice.choice(kinds)
    steps = [("setter" if action.verb == "write" else "getter", own, phase)]
    steps += dice.choice([[], [("same", own, phase)], [("make", (kind, *own), phase), ("read", own, action.phase)]])
    earlier = ()
    for number, (verb, result, when) in enumerate(steps):
        yield Action(name := f"{action.name}_{number}", verb, earlier, result, when, dice.getrandbits(32))
        earlier = (name,)
    yield replace(action, verb=f"{action.verb}_with", operands=(*earlier, *action.operands))


def _with_functions(dice, actions, kinds, phases):
    types, share = {each.name: each.type for each in actions}, dice.choice([0, 0.5, 1])
    for action in actions:
        if action.verb in ("read", "write") and dice.random() < share:
            yield from _through_a_function(dice, action, types, kinds, phases)
        else:
            yield action


def generate(seed, kinds, phases=PHASES):
    """Each action is needed, and one is a write. Now and then that write is moved to the end, where it is too late."""
    dice = random.Random(seed)
    kinds, least = dice.sample(kinds, 2), dice.randint(6, 9)
    phases = [*dice.sample(phases[:-1], dice.choice([0, 0, 1, 1, 2])), "test"]
    actions, writes = [], []
    while len(actions) < least or not writes or actions[-1].phase != "test":
        actions = _essential(drawn) if _fires(drawn := _draw(dice, kinds, phases)) else []
        writes = [each for each in actions if each.verb in ("write", "defer_write")]
    late = [*(each for each in actions if each is not writes[-1]), replace(writes[-1], phase="test")]
    is_late = "first test" not in phases and dice.random() < 0.2 and _fires(late) is False
    return Plan(tuple(_with_functions(dice, late if is_late else actions, kinds, phases)), fires=not is_late)
