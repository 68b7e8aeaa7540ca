"""What the facts know of Python's own functions, attributes and operators."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from chroma_lint.engine.source import CONSTRUCTORS, names

MUTATORS = names(
    "append appendleft extend extendleft insert remove pop popleft popitem clear sort reverse rotate update setdefault "
    "add discard difference_update intersection_update symmetric_difference_update move_to_end subtract put put_nowait "
    "get_nowait set reset cache_clear __setitem__ __delitem__ __iadd__ __imul__ __ior__ __iand__ __isub__ "
    "__ixor__"
)
"""The methods with which the standard library's containers change."""
ONLY_LOOK = names("len str repr int float bool isinstance issubclass hasattr callable print any all")
GIVE_ELEMENTS = names("sorted list tuple set frozenset dict enumerate zip reversed iter min max sum")
"""Built-in functions that change no argument. These hand its elements on."""
TAKE_A_NAME = frozenset({"getattr", "hasattr", "setattr", "delattr"})
SEE_EVERY_NAME = names("vars getmembers attrgetter methodcaller __getattribute__ __setattr__ __dict__ asdict")
WRITE_ANY_NAME = names("vars setattr delattr __dict__ __setattr__ __delattr__ __getattribute__")
LOADERS = frozenset({"import_module", "__import__", "importorskip", "run_module", "resolve_name"})
RUN_ANYTHING = names("exec_module load_module load_source run_path entry_points load_entry_point")
RUN_CODE = names("exec eval")
RUN_TEXT = names("timeit cProfile")
FIND_ANY_OBJECT = names(
    "f_globals f_locals __globals__ __closure__ getmodule getclosurevars get_objects get_referrers get_referents"
)
ASKED_BY: dict[str, Iterable[str]] = {
    "dict": ("keys",),
    "print": ("write", "flush"),
    **dict.fromkeys(("replace", "evolve", "model_validate", "model_validate_json", "parse_obj"), CONSTRUCTORS),
}
"""The attributes that these functions ask an argument for."""
DECLARATIONS = names("property staticmethod classmethod abstractmethod abc.abstractmethod overload typing.overload")
HOLD_NO_STATE = (ast.Constant, ast.Name, ast.Attribute, ast.UnaryOp, type(None))
"""As a default value. What a name stands for is inspected under that name."""
COMPOSE = (ast.LShift, ast.RShift, ast.BitOr, ast.BitAnd, ast.BitXor, ast.MatMult)
"""Classes define these operators to wire their operands together."""
NAME_OR_PATH = re.compile(r"[\w./:\\-]{1,200}")
STAND_FOR_THEIR_HOLDER = names("__self__ __func__ __class__")
"""No slot holds these, so an inspection only finds them by way of the holder."""
TAKE_OPERANDS = frozenset(
    f"__{side}{name}__"
    for name in names("add sub mul truediv floordiv mod pow eq ne lt le gt ge contains getitem missing delitem")
    for side in ("", "r")
)
NAMES_OF_A_CLASS = names("__name__ __qualname__ __module__")
