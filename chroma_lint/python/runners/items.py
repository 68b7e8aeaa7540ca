"""The tests and fixtures that a loaded module holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from chroma_lint.engine.containers import OTHERS, Seq, Table
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Module,
    Obj,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.proof.reach import SITES
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.config import Config
from chroma_lint.python.runners.doctests import Doctest, doctests_in
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.laziness import wake_if_lazy
from chroma_lint.python.semantics.objects import Class, Descriptor, Instance
from chroma_lint.results import Place

INHERITED = "test_*"
CASE = "_case"
"""The parameter through which the models of parameterized, ddt and absl hand a test its arguments."""
SCOPES = ("session", "package", "module", "class", "function")


@dataclass(frozen=True, eq=False)
class Fixture:
    name: str
    function: Value
    scope: str
    autouse: bool
    params: Value
    is_method: bool
    doubt: Cause | None = None
    """Why it may not exist, or not be automatic."""
    ids: Value = NONE


@dataclass(frozen=True)
class Mark:
    name: str
    instance: Instance
    arguments: tuple[Value, ...]
    is_certain: bool = True
    """False if it is put there on some paths only."""

    def get(self, index: int | None, keyword: str, default: Value = MISSING) -> Value:
        if index is not None and index < len(self.arguments):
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
    doctest: Doctest | None = None

    @property
    def is_opaque(self) -> bool:
        """Whether it runs code that no function of it shows, so that it may reach anything."""
        return self.doctest is not None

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
            slots = inner.slots
            autouse = py.it.truth(slots["autouse"])
            function = slots["__wrapped__"]
            kinds = (getattr(value, "kind", ""), getattr(function, "kind", ""))
            function = function.slots.get("__func__", function) if isinstance(function, Descriptor) else function
            if "classmethod" in kinds:
                function = Bound(function, holder)
            is_method = isinstance(holder, Class) and not any(kinds)
            chosen = string(slots["name"]) or name
            scope = _scope_of(py, inner, chosen)
            doubt = _doubt_about(py, holder, name, value, is_decided=autouse is not None)
            params, ids = slots["params"], slots["ids"]
            found.append(Fixture(chosen, function, scope, autouse is not False, params, is_method, doubt, ids))
    return sorted(found, key=lambda fixture: fixture.name)


def _doubt_about(py: Python, holder: Obj, name: str, fixture: Value, *, is_decided: bool) -> Cause | None:
    """Of a name's several definitions, the first stands for the paths that have none of the others."""
    possible = options(holder.find(name) if isinstance(holder, Class) else holder.slots[name])
    is_last_resort = fixture is possible[0] and all(is_pytests(each, "Fixture") for each in possible[1:])
    if is_decided and is_last_resort:
        return None
    function = underlying_function(py, fixture)[0]
    place = py.it.place() if function is None else Place(function.closure.module.path, function.node.line)
    return Cause(f"whether the fixture {name} applies depends on a condition that can't be decided", place)


def _scope_of(py: Python, fixture: Instance, name: str) -> str:
    """Of several that it may have, the widest: that is set up first, before a test's other fixtures protect it."""
    given = fixture.slots["scope"]
    if string(given) is None:
        given = py.it.apply(py.it.get_attribute(fixture, "_choose_scope"), Const(name))
    possible = {string(option) for option in options(given)}
    if len(possible) > 1 or None in possible:
        py.it.give_up(f"the scope of the fixture {name} isn't known", reach_of(fixture.slots["__wrapped__"]) & SITES)
    return next((scope for scope in SCOPES if scope in possible), "function")


def marks_in(listed: Value) -> tuple[Mark, ...]:
    possible: dict[Instance, None] = {}
    certain: list[set[Value]] = []
    for option in options(listed):
        items = option.items if isinstance(option, Seq) else Items((option,))
        every = (each for mark in items.all() for each in options(mark))
        possible.update(
            dict.fromkeys(each for each in every if isinstance(each, Instance) and is_pytests(each, "Mark"))
        )
        certain.append({current(mark) for mark in items.known})
    found = []
    for each in possible:
        arguments = each.slots["args"]
        known = arguments.items.known if isinstance(arguments, Seq) else ()
        found.append(Mark(string(each.slots["name"]) or "", each, known, all(each in marks for marks in certain)))
    return tuple(found)


def marks_of(holder: Value) -> tuple[Mark, ...]:
    owners = holder.mro if isinstance(holder, Class) else [holder] if isinstance(holder, Obj) else []
    return tuple(mark for owner in owners for mark in marks_in(owner.slots.get("pytestmark", MISSING)))


def is_unittest_case(py: Python, cls: Class) -> bool:
    """A library's class may be one, whatever it is called. Its standard suites for pytest end in `Tests`."""
    foreign = [getattr(base, "name", "") for base in cls.foreign]
    may_be = (name for name in foreign if "Test" in name.rpartition(".")[2] and not name.endswith("Tests"))
    return py.library.value("unittest.TestCase") in cls.mro or any(may_be)


def items_in(py: Python, config: Config, module: Module) -> Iterator[Item]:
    if config.has_option("--doctest-modules"):
        for doctest in doctests_in(py.process.codebase, module.path):
            name = ".".join(filter(None, (module.name, doctest.name)))
            yield Item(
                f"{module.path}::{name}", Place(module.path, doctest.line), module, (), name, NONE, (), doctest=doctest
            )
    if module.path not in config.doctest_modules:
        yield from _items_in(py, config, module, (), module.path)


def _items_in(py: Python, config: Config, module: Module, classes: tuple[Class, ...], title: str) -> Iterator[Item]:
    holder: Obj = classes[-1] if classes else module
    if _says_test(py, holder) is False or (classes and _is_abstract(py, classes[-1])):
        return
    in_case = bool(classes) and is_unittest_case(py, classes[-1])
    listed = sorted(members(holder), key=lambda member: member[0]) if in_case else list(members(holder))
    prefixes = config.words("python_functions")
    if in_case:
        prefixes = ["test"] if any(name.startswith("test") for name, _ in listed) else ["runTest"]
    for name, value in listed:
        callee = value.slots.get("__func__", value) if isinstance(value, Descriptor) else value
        if config.runner == "pytest" and type(value) is Instance:
            wake_if_lazy(py, value, "__test__")  # pytest asks everything that it finds.
        if isinstance(value, Class):
            if value not in classes and _is_test_class(py, config, name, value):
                yield from _items_in(py, config, module, (*classes, value), f"{title}::{name}")
        elif isinstance(value, Unknown):
            if _is_named(name, [*prefixes, *config.words("python_classes")]):
                _give_up(py, module, f"{name} may be a test that a library made", value)
        elif _is_named(name, prefixes) or (not in_case and _says_test(py, callee)):
            function = underlying_function(py, callee)[0]
            if function is not None and not is_pytests(callee, "Fixture") and _says_test(py, callee) is not False:
                marks = tuple(mark for owner in (callee, *reversed(classes), module) for mark in marks_of(owner))
                marks += tuple(_fixtures_of_plugins(py, function, classes, marks))
                yield Item(f"{title}::{name}", _place_of(function, module), module, classes, name, callee, marks)
        elif _makes_tests(py, module, name):
            _give_up(py, module, f"{name} makes tests in a way that isn't followed", value)
    if OTHERS in holder.slots:
        _give_up(py, module, "tests are made under names that aren't known", holder.slots[OTHERS])
    if classes and not in_case and any(getattr(base, "name", "").endswith("Tests") for base in classes[-1].foreign):
        yield _inherited_tests(py, module, classes, title)


def _makes_tests(py: Python, module: Module, name: str) -> bool:
    """For pytest-describe, pytest-cases or unittest's loader."""
    has_cases = module.path.endswith("_cases.py") or "pytest_cases" in py.process.codebase.scan(module.path).imports
    return name.startswith("describe_") or name == "load_tests" or (name.startswith("case_") and has_cases)


def _fixtures_of_plugins(
    py: Python, function: Function, classes: tuple[Class, ...], marks: Sequence[Mark]
) -> Iterator[Mark]:
    """The fixtures that plugins ask for on a test's behalf, and that a project may override."""
    if function.node.is_async:
        yield _using(py, ["event_loop_policy", "event_loop", "anyio_backend"])
    is_djangos = bool(classes) and classes[-1].find("_overridden") is not MISSING
    if is_djangos or any(mark.name == "django_db" for mark in marks):
        yield _using(py, ["django_db_setup"])


def _using(py: Python, fixtures: Sequence[str]) -> Mark:
    names = tuple(map(Const, fixtures))
    instance = py.it.apply(py.library.value("pytest.Mark"), Const("usefixtures"), py.tuple(*names))
    assert isinstance(instance, Instance)
    return Mark("usefixtures", instance, names)


def _is_test_class(py: Python, config: Config, name: str, cls: Class) -> bool:
    if not cls.is_builtin and cls.born < 0:  # a model's own
        return False
    is_named_so = _is_named(name, config.words("python_classes")) or bool(_says_test(py, cls))
    return (is_named_so and cls.own("__init__") is MISSING) or is_unittest_case(py, cls)


def _give_up(py: Python, module: Module, reason: str, value: Value) -> None:
    targets = 0
    for held in callbacks_in(py.it, [value]):
        targets |= reach_of(held)
    py.it.note_gap(Cause(reason, Place(module.path, 1)), targets & SITES)


def _inherited_tests(py: Python, module: Module, classes: tuple[Class, ...], title: str) -> Item:
    """A library's standard suite can't be seen. One test stands for it, and asks for every fixture of the class."""
    own, cls = fixtures_in(py, classes[-1]), classes[-1]
    usage = _using(py, [fixture.name for fixture in own])
    function = underlying_function(py, own[0].function)[0] if own else None
    place = Place(module.path, 1) if function is None else _place_of(function, module)
    marks = (usage, *marks_of(cls), *marks_of(module))
    return Item(f"{title}::{INHERITED}", place, module, classes, INHERITED, NONE, marks)


def _says_test(py: Python, holder: Value) -> bool | None:
    own = holder.slots.get("__test__", MISSING) if isinstance(holder, Obj) else MISSING
    said = holder.find("__test__") if isinstance(holder, Class) else own
    return py.it.truth(said) if isinstance(said, Const) else None


def _is_abstract(py: Python, cls: Class) -> bool:
    """The interpreter drops `ABC` from a class's bases, so the outline has to say who derives from it."""
    names = {base.name for base in cls.mro}
    for _, value in members(cls):
        method = value.slots.get("fget", value) if isinstance(value, Descriptor) else value
        if isinstance(method, Function) and "__isabstractmethod__" in method.slots:
            unit = py.process.codebase.unit(method.closure.module.path)
            headers = (
                (each for each in unit.outline if each.kind == "class" and each.defines[0] in names) if unit else ()
            )
            if any(header.mentions & {"ABC", "ABCMeta"} for header in headers):
                return True
    return False


def _place_of(function: Function, module: Module) -> Place:
    home = function.closure.module
    return Place(module.path, 1) if home.is_model else Place(home.path, function.node.line)


def _is_named(name: str, patterns: Sequence[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def texts_in(py: Python, listed: Value) -> list[str]:
    return [text for each in py.it.iterate(listed).known if (text := string(each))]
