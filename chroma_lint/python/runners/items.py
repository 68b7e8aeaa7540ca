"""The tests and fixtures that a loaded module holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import islice, product

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import fresh, join
from chroma_lint.engine.values import FALSE, MISSING, NONE, Const, Function, Module, Obj, Value, options, string
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.config import Config
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, Descriptor, Instance
from chroma_lint.results import Place

MAX_CASES = 32
"""Past this many, the rest of a test's parameters run as one case that may hold any of them."""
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

    @property
    def suffix(self) -> str:
        """What pytest adds to the name of a parameterised test. Ids of the test's own choice aren't followed."""
        given = {**self.fixture_parameters, **self.parameters}
        ids = [str(value.value) if isinstance(value, Const) else f"{name}0" for name, value in given.items()]
        return f"[{'-'.join(ids)}]" if ids else ""


def _is_pytests(value: Value, kind: str) -> bool:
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
        if isinstance(inner, Instance) and _is_pytests(inner, "Fixture"):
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
                if isinstance(each, Instance) and _is_pytests(each, "Mark"):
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
            if function is not None and not _is_pytests(callee, "Fixture") and _says_test(py, callee) is not False:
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


Case = tuple[dict[str, Value], dict[str, Value], tuple[Mark, ...]]


def cases_of(py: Python, item: Item, marks: Sequence[Mark], fixtures: Sequence[Fixture]) -> list[Item]:
    """The item once for each combination of its parameters and those of its fixtures."""
    axes = [_axis(py, mark) for mark in marks if mark.name == "parametrize"]
    named = {name for axis in axes for direct, indirect, _ in axis[:1] for name in (*direct, *indirect)}
    for fixture in fixtures:
        if fixture.name not in named and py.it.truth(fixture.params) is not False:
            rows = _rows(py, fixture.params, 1)
            axes.append([({}, {fixture.name: values[0]}, own) for values, own in rows])
    if not axes:
        return [item]
    combinations = list(islice(product(*axes), MAX_CASES + 1))
    if len(combinations) > MAX_CASES:
        # Each value of each axis still runs by itself once, so that no plain leak turns into a doubt.
        longest = min(max(map(len, axes)), MAX_CASES * 4)
        combinations = [tuple(axis[index % len(axis)] for axis in axes) for index in range(longest)]
        combinations.append(tuple(_any_of(axis) for axis in axes))
    return [
        replace(
            item,
            parameters={name: value for case in combination for name, value in case[0].items()},
            fixture_parameters={name: value for case in combination for name, value in case[1].items()},
            marks=(*item.marks, *(mark for case in combination for mark in case[2])),
        )
        for combination in combinations
    ]


def _any_of(axis: Sequence[Case]) -> Case:
    direct = {name: join(case[0][name] for case in axis) for name in axis[0][0]}
    indirect = {name: join(case[1][name] for case in axis) for name in axis[0][1]}
    return direct, indirect, ()


def _axis(py: Python, mark: Mark) -> list[Case]:
    spelt, indirect = mark.get(0, "argnames"), mark.get(2, "indirect", FALSE)
    text = string(spelt)
    names = [name.strip() for name in text.split(",") if name.strip()] if text else texts_in(py, spelt)
    handed_on = texts_in(py, indirect) if isinstance(indirect, Seq) else names if py.it.truth(indirect) else []
    rows = _rows(py, mark.get(1, "argvalues"), len(names), is_bare=text is not None and len(names) == 1)
    return [
        (
            {name: value for name, value in zip(names, values, strict=False) if name not in handed_on},
            {name: value for name, value in zip(names, values, strict=False) if name in handed_on},
            own,
        )
        for values, own in rows
    ]


def texts_in(py: Python, listed: Value) -> list[str]:
    return [text for each in py.it.iterate(listed).known if (text := string(each))]


def _rows(py: Python, listed: Value, width: int, *, is_bare: bool = True) -> list[tuple[list[Value], tuple[Mark, ...]]]:
    rows = []
    for row in py.it.iterate(listed).all():
        is_set = isinstance(row, Instance) and _is_pytests(row, "ParameterSet")
        marks = marks_in(row.slots["marks"]) if isinstance(row, Instance) and is_set else ()
        whole = row.slots["values"] if isinstance(row, Instance) and is_set else row
        if is_bare and not is_set:
            rows.append(([row], marks))
        else:
            items = py.it.iterate(whole)
            rows.append(([*items.known, *(fresh(items.rest or py.data(whole)) for _ in range(width))][:width], marks))
    return rows
