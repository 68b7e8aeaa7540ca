"""What the two languages' spellings of a plan have in common."""

import random
import re
from typing import NamedTuple

PAYLOADS = ("connect", "reset", "give")
"""It builds the client; it resets the store that the last test then opens; or it gives that store's name."""


class Holder(NamedTuple):
    """Templates, in which `@h` is the holder and `@x` what it holds."""

    make: list
    read: list
    write: list


def fill(template, **values):
    return re.sub(r"@(\w)", lambda found: values[found[1]], template)


def spell(action, types, holders, forms, operands):
    """An expression, or for a write a statement. `forms` has the templates of the other verbs, where `@r` reads."""
    dice, verb = random.Random(action.seed), action.verb
    first, last = (operands[0], operands[-1]) if operands else ("", "")
    own = types[action.operands[0]] if operands else ()

    def read(holder, kinds):
        for kind in kinds:
            holder = fill(dice.choice(holders[kind].read), h=holder)
        return holder

    if verb == "make":
        return fill(dice.choice(holders[action.type[0]].make), x=first)
    if verb == "getter":
        return fill(dice.choice(forms[verb]), r=read("h", action.type))
    if verb == "setter":
        return fill(dice.choice(forms[verb]), w=fill(dice.choice(holders[action.type[0]].write), h="h", x="x"))
    if verb in ("read_with", "write_with"):
        return fill(dice.choice(forms["call"]), f=first, a=", ".join(operands[1:]))
    if verb == "read":
        return read(first, own[:1])
    if verb == "write":
        return fill(dice.choice(holders[own[0]].write), h=first, x=last)
    depth = 1 if verb == "view" else len(own)
    written = fill(dice.choice(holders[own[0]].write), h="h", x="x") if verb == "defer_write" else ""
    template = dice.choice(holders["view"].make if verb == "view" else forms[verb])
    return fill(template, h=first, x=last, r=read("h", own[:depth]), d=read(first, own[:depth]), w=written)
