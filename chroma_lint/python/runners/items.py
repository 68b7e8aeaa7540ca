"""The tests and fixtures that a loaded module holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.values import MISSING, NONE, Const, Function, Module, Obj, Value, options, string
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.config import Config
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, Descriptor, Instance
from chroma_lint.results import Place

INHERITED = "test_*"
SCOPES = ("session", "package", "module", "class", "function")


@dataclass(frozen=True, eq=False)
class Fixture:
    name: str
    function: Value
    scope: str
    autouse: bool
    params: Value
    is_method: bool


@dataclass(frozen=True)
class Mark:
    name: str
    instance: Instance
    arguments: tuple[Value, ...]

    def get(self, index: int, keyword: str, default: Value = MISSING) -> Value:
        if index < len(self.arguments):
            return self.arguments[index]
        keywords = self.instance.slots.get("kwargs")
        return keywords.slots.get(keyword, default) if isinstance(keywords, Table) else default


@dataclass(frozen=True)
class Item:
    name: str
    """pytest's id for it."""
    place: Place
    module: Module
    classes: tuple[Class, ...]
    attribute: str
    function: Value
    marks: tuple[Mark, ...]
    parameters: dict[str, Value] = field(default_factory=dict)
    fixture_parameters: dict[str, Value] = field(default_factory=dict)
    is_opaque: bool = False
    """It runs code that no function of it shows, such as a doctest's examples, so it may reach anything."""

    @property
    def suffix(self) -> str:
        """What pytest adds to the name of a parameterised test. Ids of the test's own choice aren't followed."""
        given = {**self.fixture_parameters, **self.parameters}
        ids = [str(value.value) if isinstance(value, Const) else f"{name}0" for name, value in given.items()]
        return f"[{'-'.join(ids)}]" if ids else ""


def is_pytests(value: Value, kind: str) -> bool:
    return (
        isinstance(value, Instance)
        and value.cls.name == kind
        and string(value.cls.slots.get("__module__", NONE)) == "pytest"
    )


def members(holder: Obj) -> Iterator[tuple[str, Value]]:
    """A module's or a class's attributes, the inherited ones too. Of several possible values, each."""
    owners = [base for base in reversed(holder.mro) if not base.is_builtin] if isinstance(holder, Class) else [holder]
    merged = {name: value for owner in owners for name, value in owner.slots.items() if isinstance(name, str)}
    return ((name, option) for name, value in merged.items() for option in options(value))


def fixtures_in(py: Python, holder: Obj) -> list[Fixture]:
    found = []
    for name, value in members(holder):
        inner = value.slots.get("__func__", value) if isinstance(value, Descriptor) else value
        if isinstance(inner, Instance) and is_pytests(inner, "Fixture"):
            slots, scope = inner.slots, string(inner.slots["scope"])
            autouse = py.it.truth(slots["autouse"]) is not False
            is_method = isinstance(holder, Class) and getattr(value, "kind", "") != "staticmethod"
            chosen = string(slots["name"]) or name
            found.append(
                Fixture(
                    chosen,
                    slots["__wrapped__"],
                    scope if scope and scope in SCOPES else "function",
                    autouse,
                    slots["params"],
                    is_method,
                )
            )
    return sorted(found, key=lambda fixture: fixture.name)


def marks_in(listed: Value) -> tuple[Mark, ...]:
    found = []
    for option in options(listed):
        for mark in option.items.all() if isinstance(option, Seq) else [option]:
            for each in options(mark):
                if isinstance(each, Instance) and is_pytests(each, "Mark"):
                    arguments = each.slots["args"]
                    known = arguments.items.known if isinstance(arguments, Seq) else ()
                    found.append(Mark(string(each.slots["name"]) or "", each, known))
    return tuple(found)


def _marks_of(holder: Value) -> tuple[Mark, ...]:
    owners = holder.mro if isinstance(holder, Class) else [holder] if isinstance(holder, Obj) else []
    return tuple(mark for owner in owners for mark in marks_in(owner.slots.get("pytestmark", MISSING)))


def is_unittest_case(py: Python, cls: Class) -> bool:
    foreign = (getattr(base, "name", "") for base in cls.foreign)
    return py.library.value("unittest.TestCase") in cls.mro or any(name.endswith("TestCase") for name in foreign)


def items_in(py: Python, config: Config, module: Module, classes: tuple[Class, ...] = ()) -> Iterator[Item]:
    holder: Obj = classes[-1] if classes else module
    if _says_test(py, holder) is False or (classes and _is_abstract(py, classes[-1])):
        return
    in_case = bool(classes) and is_unittest_case(py, classes[-1])
    listed = list(members(holder))
    for name, value in sorted(listed, key=lambda member: member[0]) if in_case else listed:
        if isinstance(value, Class):
            is_named_so = _is_named(name, config.words("python_classes")) or _says_test(py, value)
            is_named_so = is_named_so and value.own("__init__") is MISSING
            is_model = not value.is_builtin and value.born < 0
            if (is_named_so or is_unittest_case(py, value)) and value not in classes and not is_model:
                yield from items_in(py, config, module, (*classes, value))
        elif _is_named(name, ["test", "runTest"] if in_case else config.words("python_functions")):
            callee = value.slots.get("__func__", value) if isinstance(value, Descriptor) else value
            function = underlying_function(py, callee)[0]
            if function is not None and not is_pytests(callee, "Fixture") and _says_test(py, callee) is not False:
                marks = tuple(mark for owner in (callee, *reversed(classes), module) for mark in _marks_of(owner))
                title = "::".join([module.path, *(cls.name for cls in classes), name])
                yield Item(title, _place_of(function, module), module, classes, name, callee, marks)
    if classes and not in_case and any(getattr(base, "name", "").endswith("Tests") for base in classes[-1].foreign):
        yield _inherited_tests(py, module, classes)


def _inherited_tests(py: Python, module: Module, classes: tuple[Class, ...]) -> Item:
    """A library's standard suite can't be seen. One test stands for it, and asks for every fixture of the class."""
    own, cls = fixtures_in(py, classes[-1]), classes[-1]
    usage = Mark("usefixtures", Instance(py.builtins.cls("object")), tuple(Const(fixture.name) for fixture in own))
    function = underlying_function(py, own[0].function)[0] if own else None
    place = Place(module.path, 1) if function is None else _place_of(function, module)
    title = "::".join([module.path, *(each.name for each in classes), INHERITED])
    return Item(title, place, module, classes, INHERITED, NONE, (usage, *_marks_of(cls), *_marks_of(module)))


def _says_test(py: Python, holder: Value) -> bool | None:
    own = holder.slots.get("__test__", MISSING) if isinstance(holder, Obj) else MISSING
    said = holder.find("__test__") if isinstance(holder, Class) else own
    return py.it.truth(said) if isinstance(said, Const) else None


def _is_abstract(py: Python, cls: Class) -> bool:
    """The decorator leaves no mark on a function, so this reads the source."""
    for _, value in members(cls):
        inner = value.slots.get("fget", value) if isinstance(value, Descriptor) else value
        if isinstance(inner, Function) and not (home := inner.closure.module).is_model:
            codebase = py.process.codebase
            if codebase.spells(home.path, b"ABC"):
                header = codebase.text_around(home.path, inner.node.line).partition("def ")[0]
                if "abstractmethod" in header:
                    return True
    return False


def _place_of(function: Function, module: Module) -> Place:
    home = function.closure.module
    return Place(module.path, 1) if home.is_model else Place(home.path, function.node.line)


def _is_named(name: str, patterns: Sequence[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def texts_in(py: Python, listed: Value) -> list[str]:
    return [text for each in py.it.iterate(listed).known if (text := string(each))]
