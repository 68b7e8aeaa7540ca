"""The tree that every language is lowered to, and that the engine interprets.

Nodes hold only strings, numbers, tuples and other nodes, except for a function's lazy `Body`. Lines and columns
start at 1 and columns count characters. Only statements, calls, imports and definitions have an exact line;
any other node may carry the line of the statement around it. Names that lowering invents come from `invented`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeGuard

_INVENTED = "%"
GENERATOR_EXPRESSION = "<genexpr>"
"""The name of a function that the source doesn't spell as one."""


def invented(name: str) -> str:
    """The name of a variable that no source can spell."""
    return _INVENTED + name


def is_spelt(key: object) -> TypeGuard[str]:
    """Whether a slot's key is a name that source code can spell, and so see among an object's attributes."""
    return isinstance(key, str) and not key.startswith(_INVENTED)


@dataclass(slots=True, eq=False)
class Node:
    line: int


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


Statements = tuple[Statement, ...]


@dataclass(slots=True, eq=False)
class Constant(Expression):
    value: str | int | float | bool | None


@dataclass(slots=True, eq=False)
class Name(Expression):
    """A read searches outward from the current scope; `binding` says where a write lands."""

    name: str
    binding: Literal["local", "enclosing", "global"] = "local"


@dataclass(slots=True, eq=False)
class Attribute(Expression):
    target: Expression
    name: str


@dataclass(slots=True, eq=False)
class Index(Expression):
    target: Expression
    key: Expression


@dataclass(slots=True, eq=False)
class Argument(Node):
    """An argument of a call, or an element of a sequence."""

    value: Expression
    keyword: str | None = None
    spread: Literal["", "*", "**"] = ""


@dataclass(slots=True, eq=False)
class Call(Expression):
    column: int
    callee: Expression
    arguments: tuple[Argument, ...]
    construct: bool = False  # written with `new`


@dataclass(slots=True, eq=False)
class Operation(Expression):
    """An operator whose meaning is up to the language. All operands are evaluated, from left to right."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Template(Expression):
    """The parts, each turned into a string, joined."""

    parts: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Not(Expression):
    operand: Expression


@dataclass(slots=True, eq=False)
class Logical(Expression):
    operator: Literal["and", "or"]
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    test: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False)
class Sequence(Expression):
    kind: str  # "list", "tuple", "set" or "array"
    elements: tuple[Argument, ...]


@dataclass(slots=True, eq=False)
class Entry(Node):
    key: Expression | None  # None spreads the value
    value: Expression
    role: str = ""  # for the language: a getter, a setter, a method


@dataclass(slots=True, eq=False)
class Mapping(Expression):
    entries: tuple[Entry, ...]


@dataclass(slots=True, eq=False)
class Unpack(Expression):
    """A target that takes an iterable apart."""

    targets: tuple[Expression, ...]
    starred: int | None = None


@dataclass(slots=True, eq=False)
class Bind(Expression):
    """An assignment that has a value."""

    target: Expression
    value: Expression


@dataclass(slots=True, eq=False)
class Block(Expression):
    """Statements that run in the current scope, then a result. No jump leaves a block."""

    body: Statements
    result: Expression


@dataclass(slots=True, eq=False)
class Parameter(Node):
    name: str
    kind: Literal["positional", "either", "keyword", "*", "**"] = "either"
    default: Expression | None = None
    annotation: Expression | None = None


class Body:
    """A function's statements, lowered when they are first needed."""

    __slots__ = ("_lower", "_statements")

    def __init__(self, lower: Callable[[], Statements]) -> None:
        self._lower = lower
        self._statements: Statements | None = None

    def statements(self) -> Statements:
        if self._statements is None:
            self._statements = self._lower()
        return self._statements


@dataclass(slots=True, eq=False)
class Function(Expression):
    name: str
    parameters: tuple[Parameter, ...]
    body: Body
    is_generator: bool = False
    is_async: bool = False
    style: str = ""  # for the language: an arrow function, a method
    owner: str = ""  # for traces: a method's class, where the function's scope doesn't tell
    returns: Expression | None = None  # its annotation


@dataclass(slots=True, eq=False)
class Class(Expression):
    """Python runs `body`; JavaScript has `members`."""

    name: str
    bases: tuple[Argument, ...]
    body: Statements = ()
    members: tuple[Entry, ...] = ()


@dataclass(slots=True, eq=False)
class Decorate(Expression):
    decorator: Expression
    target: Expression


@dataclass(slots=True, eq=False)
class Yield(Expression):
    value: Expression


@dataclass(slots=True, eq=False)
class Import(Expression):
    """Loads `module`, spelt as in the source, and gives it or its `member`."""

    module: str
    member: str | None = None


@dataclass(slots=True, eq=False)
class Unmodelled(Expression):
    """Syntax with no meaning here. Running it is a gap."""

    reason: str


@dataclass(slots=True, eq=False)
class Evaluate(Statement):
    value: Expression


@dataclass(slots=True, eq=False)
class Assign(Statement):
    target: Expression
    value: Expression


@dataclass(slots=True, eq=False)
class Field(Statement):
    """An annotated name in a class body. Its value, if it has one, follows as an `Assign`."""

    name: str
    annotation: Expression


@dataclass(slots=True, eq=False)
class Delete(Statement):
    target: Expression


@dataclass(slots=True, eq=False)
class ImportAll(Statement):
    """`from module import *`, or `export * from module`."""

    module: str


@dataclass(slots=True, eq=False)
class If(Statement):
    test: Expression
    then: Statements
    otherwise: Statements = ()


@dataclass(slots=True, eq=False)
class Assert(Statement):
    test: Expression
    message: Expression | None = None


@dataclass(slots=True, eq=False)
class While(Statement):
    test: Expression
    body: Statements
    step: Statements = ()  # runs after each round, also after `continue`
    otherwise: Statements = ()  # runs when no `break` ended the loop
    label: str | None = None


@dataclass(slots=True, eq=False)
class ForEach(Statement):
    target: Expression
    iterable: Expression
    body: Statements
    otherwise: Statements = ()
    label: str | None = None


@dataclass(slots=True, eq=False)
class Nested(Statement):
    """Statements with a scope of their own. A `Break` with this label leaves them."""

    body: Statements
    label: str | None = None


@dataclass(slots=True, eq=False)
class Return(Statement):
    value: Expression


@dataclass(slots=True, eq=False)
class Break(Statement):
    label: str | None = None


@dataclass(slots=True, eq=False)
class Continue(Statement):
    label: str | None = None


@dataclass(slots=True, eq=False)
class Raise(Statement):
    value: Expression | None  # None raises the current exception again


@dataclass(slots=True, eq=False)
class Handler(Node):
    catches: Expression | None
    target: Expression | None
    body: Statements


@dataclass(slots=True, eq=False)
class Try(Statement):
    body: Statements
    handlers: tuple[Handler, ...] = ()
    otherwise: Statements = ()
    cleanup: Statements = ()


@dataclass(slots=True, eq=False)
class With(Statement):
    manager: Expression
    target: Expression | None
    body: Statements
    is_async: bool = False


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside `node`, without function bodies."""
    for name in node.__match_args__:
        value = getattr(node, name)
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            yield from value


def only_defines(statement: Statement) -> str | None:
    """The name of the function, if the statement does no more than bind one."""
    if type(statement) is not Assign or type(statement.target) is not Name or type(statement.value) is not Function:
        return None
    defaults = (each.default for each in statement.value.parameters)
    return statement.target.name if all(each is None or type(each) is Constant for each in defaults) else None
