"""What the engine asks of a language. No method is handed a `Choice` unless it says so."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from chroma_lint.engine import ir
from chroma_lint.engine.footprint import Footprint
from chroma_lint.engine.source import Facts
from chroma_lint.engine.values import Arguments, Cause, Function, Items, Obj, Scope, Unknown, Value
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.exceptions import Context
    from chroma_lint.engine.leftovers import Leftover


class Language(Protocol):
    nothing: Value
    """What a function gives when it falls off its end."""
    libraries_look_inside: bool
    """One that is handed an object may call the methods of all that the object holds, too."""
    items_are_attributes: bool
    loops_close_generators: bool
    """One that is left early, whatever else holds it."""
    binds_receiver: bool
    """A method's own object is what stood before the dot, rather than its first argument."""

    def install(self, handlers: Iterable[Value], cause: Cause, keeper: Obj | None = None) -> None:
        """A library keeps them, and may call them at any later time."""

    def uninstall(self, keeper: Obj) -> None:
        """It calls no more of those that were installed with this keeper."""

    def leave_running(self, given: list[Value], open_already: int | None) -> None:
        """A call that wasn't followed may have left a worker behind, which can get at the `given` values.

        `open_already` are the targets of its gap, if it left one.
        """

    def leave_writing(self, leftover: Leftover) -> None:
        """A call has been skipped. If it has started a worker, or lies in one, that may write these at any time."""

    def note_filled(self, value: Value) -> None:
        """A library is handed it, and may write to it if it is a buffer."""

    def may_pause(self, skipped: Cause) -> None:
        """A call has been skipped that may keep its thread waiting."""

    def let_threads_write(self) -> None:
        """After each statement, while the heap keeps a log."""

    def truth(self, value: Value) -> bool | None: ...
    def to_text(self, value: Value) -> Value: ...
    def iterate(self, value: Value) -> Items: ...
    def global_name(self, name: str) -> Value: ...
    def get_attribute(self, target: Value, name: str) -> Value: ...

    def iterator_of(self, value: Value) -> Value:
        """What a loop over the value takes its elements from. If it is a generator, the loop can step it."""
        return value

    def holder_of_global(self, name: str) -> Obj | None:
        """What has a variable that is assigned although no scope declares it."""

    def set_attribute(self, target: Value, name: str, value: Value) -> None:
        """`value` may be a Choice, or MISSING to delete."""

    def get_item(self, target: Value, key: Value) -> Value:
        """`key` may be a Choice."""

    def set_item(self, target: Value, key: Value, value: Value) -> None:
        """`key` and `value` may be Choices; MISSING deletes."""

    def operate(self, operator: str, operands: Sequence[Value]) -> Value:
        """The operands may be Choices."""

    def make_sequence(self, kind: str, items: Items) -> Value: ...
    def make_mapping(self, node: ir.Mapping) -> Value: ...
    def make_function(self, node: ir.Function) -> Value: ...
    def make_class(self, node: ir.Class) -> Value: ...
    def make_generator(self, function: Function, scope: Scope) -> Value: ...
    def declare_field(self, node: ir.Field) -> None: ...
    def decorate(self, decorator: Value, target: Value) -> Value: ...

    def spread_keywords(self, mapping: Value, arguments: Arguments) -> None:
        """`mapping` may be a Choice."""

    def bind(self, function: Function, arguments: Arguments, scope: Scope) -> None: ...
    def returned(self, function: Function, value: Value) -> Value: ...

    def call(self, callee: Value, arguments: Arguments) -> Value:
        """Calls anything but a Native, a Bound or an Unknown. `calls.invoke` runs a Function."""

    def import_module(self, module: str, member: str | None) -> Value: ...
    def import_all(self, module: str) -> None: ...

    def enter(self, manager: Value) -> Context:
        """`manager` may be a Choice."""

    def note_handler(self, clause: Value) -> None:
        """As the body of a `try` begins, for what each of its handlers catches."""

    def to_exception(self, value: Value) -> Value: ...
    def assertion_error(self) -> Value: ...

    def exception_kind(self, exception: Value) -> Hashable:
        """Equal for exceptions that the same handlers catch."""

    def catches(self, exception: Value, clause: Value) -> bool | None:
        """`exception` may be LIBRARY_ERROR, ANY_ERROR or OUTAGE."""

    def is_callback(self, value: Value) -> bool:
        """Whether a library could run the project's code through this value."""

    def entry_points(self, value: Value) -> Sequence[Value]:
        """What a library that is handed the value may call: the function itself, or an object's methods."""

    def leading_parts(self, values: Sequence[Value]) -> Sequence[Value]:
        """What else a library can find inside the values, and that leads to a wanted site."""

    def is_meant_for_libraries(self, entry_point: Value) -> bool:
        """Whether a library is likely to call the method for its effects, even if it gets to no target."""

    def named_code(self, values: Sequence[Value], keeper: Obj) -> Sequence[Value]:
        """Callbacks for the project's code that the strings among the values name."""

    def behind_names(self, values: Iterable[Value]) -> int:
        """The sites that a library may get to if it is handed one of the strings or paths among the values."""

    def library_state(self, footprint: Footprint) -> Iterable[tuple[Value, int]]:
        """What libraries keep that such code gets at by name, each with how much of it the code may change."""

    def run_unnamed(self, values: Iterable[Value]) -> Iterable[Value]:
        """Their functions that run unnamed, as a conversion does, and may change something; each with its object."""

    def hand_out(
        self, values: Iterable[Value], content: Unknown, *, overwrites: bool = False, below: bool = False
    ) -> None:
        """Code that isn't followed gets these values, and may write `content` to the files that they name.

        If it `overwrites`, that goes for those which the run has written too.
        """

    def is_test_code(self, path: str) -> bool: ...

    def exhaust(self, value: Value) -> Sequence[Value]:
        """Runs whatever a call's result has left to run, as a generator has, and gives what comes of that."""

    def is_the_projects(self, obj: Obj) -> bool:
        """Whether it is a class or an instance whose members only the project's code uses, and by name."""

    def caches(self, member: Value) -> bool:
        """Whether reading this member of a class stores the result in the instance."""

    def hooks_of(self, obj: Obj) -> Iterable[Value]:
        """The methods that a library's base class may call for an effect, although no other code names them."""

    def class_around(self, method: Function) -> tuple[Obj | None, bool]:
        """The class whose body defines it, where classes hold no state, and whether that is a metaclass."""

    def runs_for_a_new_object(self, member: Value) -> bool:
        """Whether a constructor that a library supplies may use this member of a class."""

    def may_build_again(self, cls: Obj) -> bool:
        """Whether its constructor may fill an object that exists already, because that of a base gives one."""

    def changes_a_container(self, method: str) -> bool:
        """Whether one of the language's own does so in a method of that name."""

    def extends_a_library(self, obj: Obj) -> bool:
        """Whether a base class that isn't the project's may call the object's methods, as `Thread.start` does."""

    def is_built_in(self, obj: Obj) -> bool:
        """Whether it is a class or a namespace of the language or of a model, which holds nothing of the project's."""


class Reach(Protocol):
    """What code may do, judged from its syntax. Targets are bits."""

    sites: int
    """The targets that are sites."""

    def beyond_names(self, traits: int) -> int:
        """The targets that code with these traits may load although it names nothing that leads there."""

    def traits_of(self, library_name: str) -> int:
        """What a library's function does, under whichever name the code has it."""

    def places(self, targets: int) -> list[Place]:
        """Of the sites among them."""

    def at(self, path: str, line: int) -> int:
        """The targets of the definition around that line; for line 0, of the whole file."""

    def within(self, paths: Iterable[str]) -> int:
        """The targets of those files."""

    def named(self, name: str) -> int:
        """The targets of any function or method of that name."""

    def footprint(self, path: str, line: int) -> Footprint:
        """Of the definition around that line and of the code that it names, without what globals hold."""

    def inner_footprint(self, path: str, line: int) -> Footprint:
        """Of the function that starts on that line inside another, without what its closure holds."""

    def between(self, path: str, first_line: int, last_line: int) -> int:
        """The sites on these lines."""

    def behind(self, path: str, variable: str) -> Footprint:
        """Of whatever a global may come to hold, for a module that isn't loaded yet."""

    def on_load(self, path: str) -> Footprint:
        """Of a file's own top-level statements."""

    def with_loads(self, footprint: Footprint) -> Footprint:
        """And what the modules that it may load do as they load."""

    def facts_around(self, path: str, line: int) -> Sequence[Facts]:
        """Of the definitions that hold that line."""
