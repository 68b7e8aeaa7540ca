"""Running one test: its skip marks, hooks, fixtures, and the set-up methods of pytest and unittest."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import takewhile

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.heap import Heap
from chroma_lint.engine.joins import join
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Bound,
    Cause,
    Clock,
    Const,
    Function,
    Items,
    Module,
    Native,
    Unknown,
    Value,
    integer,
    options,
    string,
)
from chroma_lint.project.dependencies import allowed_versions
from chroma_lint.proof.driver import Ending
from chroma_lint.proof.reach import SITES
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.collecting import Test
from chroma_lint.python.runners.config import parents
from chroma_lint.python.runners.doctests import run_examples
from chroma_lint.python.runners.fixtures import Requests, made_for
from chroma_lint.python.runners.items import (
    CASE,
    INHERITED,
    SCOPES,
    Item,
    Mark,
    is_unittest_case,
    marks_in,
    marks_of,
    members,
    texts_in,
)
from chroma_lint.python.runners.session import Session
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.results import Step
from chroma_lint.system import machine
from chroma_lint.system.ambient import AMBIENT
from chroma_lint.system.process import FLAG

MAX_REPEATS = 6
_CURRENT_TEST = Const("PYTEST_CURRENT_TEST")
_MODULE_METHODS = (("setUpModule", "tearDownModule"), ("setup_module", "teardown_module"))
_CLASS_METHODS = (("setUpClass", "tearDownClass"), ("setUpTestData", ""), ("setup_class", "teardown_class"))
_SHARED_WITH_REQUESTS = (
    *("config", "module", "function", "instance", "cls", "keywords", "fixturenames", "path", "fspath", "session"),
)
_CASE_METHODS = (("setUp", "tearDown"), ("asyncSetUp", "asyncTearDown"))


def run_test(session: Session, test: Test, ends: str = "session") -> Ending:
    """`ends` is the widest scope that is torn down afterwards. pytest-repeat runs a test several times."""
    count = _repeats(session, test.item)
    if _may_be_retried(session, test.item):
        _run_failing_attempts(session, test)
    for _ in range(min(count, MAX_REPEATS) - 1):
        _run_once(session, test, "function")
    if count <= MAX_REPEATS:
        return _run_once(session, test, ends)
    heap, clock = session.it.heap, Clock.now
    position = heap.mark()
    ending = _run_once(session, test, ends)
    if _has_changed_constants(heap, position, clock):
        cause = Cause(f"{test.item.name} is repeated too often to follow, and changes state each time", test.item.place)
        session.it.note_gap(cause, test.all_targets & SITES)
    return ending


def _may_be_retried(session: Session, item: Item) -> bool:
    """By pytest-rerunfailures, pytest-retry or flaky."""
    config = session.config
    counts = (*config.arguments("--reruns"), *config.arguments("--retries"), *config.words("reruns"))
    return any(mark.name == "flaky" for mark in item.marks) or any(each != "0" for each in counts)


def _run_failing_attempts(session: Session, test: Test) -> None:
    """For as long as they change what the next one finds."""
    heap, clock = session.it.heap, Clock.now
    cause = Cause("the runner may run the test again", test.item.place, "Have the test undo what it changes.")
    for _ in range(MAX_REPEATS):
        position = heap.mark()
        session.driver.perhaps(partial(_run_once, session, test, "function"), cause)
        if not _has_changed_constants(heap, position, clock):
            return
    session.it.note_gap(cause, test.all_targets & SITES)


def _has_changed_constants(heap: Heap, position: int, clock: int) -> bool:
    changed = ((obj, key, old) for (obj, key), old in heap.before(position).items() if obj.born <= clock)
    return any(_is_new_constant(old, obj.slots.get(key, MISSING)) for obj, key, old in changed)


def _repeats(session: Session, item: Item) -> int:
    marked = [integer(mark.get(0, "count")) for mark in item.marks if mark.name == "repeat"]
    given = [int(text) for text in session.config.arguments("--count") if text.isdecimal()]
    count = next(iter((*marked, *given)), 1)
    return MAX_REPEATS + 1 if count is None else count


def _is_new_constant(old: Value, new: Value) -> bool:
    """A counter or a growing list, rather than an object that takes the place of its like."""
    if isinstance(old, Items) and isinstance(new, Items):
        return len(old.known) != len(new.known)
    was, now = ({each.identity() for each in options(value) if isinstance(each, Const)} for value in (old, new))
    return was != now


def _run_once(session: Session, test: Test, ends: str) -> Ending:
    item = test.item
    trace = (Step(item.place, f"the test {item.attribute} runs"),)
    owners = (item.module.path, *(module.path for module in test.hooks))
    execution = _Execution(session, test)

    def run() -> None:
        session.py.overtaking.start_afresh()
        session.lifetimes.move_to(item)
        execution.note_phase()
        session.import_outer_packages(item.module.path)
        execution.run()

    def tear_down() -> None:
        execution.tear_down(ends)
        session.py.process.environment.put(session.it, _CURRENT_TEST, MISSING)

    def code() -> list[Value]:
        return [*session.collector.code_of(test), *session.lifetimes.held()]

    ending = session.driver.step(item.name, trace, test.all_targets, run, in_test=True, code=code)
    session.stubs.settle(owners, skipped=session.is_skip(ending))
    session.driver.step(item.name, trace, test.all_targets, tear_down, in_test=True, is_whole=False, code=code)
    return ending


def end_scopes(session: Session, test: Test, widest: str) -> None:
    """After a test that only tore its own fixtures down."""
    trace, end = (
        (Step(test.item.place, f"the test {test.item.attribute} runs"),),
        partial(session.lifetimes.end, widest),
    )
    session.driver.step(test.item.name, trace, test.all_targets, end, in_test=True, is_whole=False)


def _calls_nose_methods(codebase: Codebase) -> bool:
    """pytest did until version 8."""
    limits = (limit for versions in allowed_versions(codebase.project, "pytest") for limit in versions)
    ceilings = (limit for limit in limits if limit.operator in ("==", "~=", "<", "<="))
    return any(
        limit.version.partition(".")[0] in "34567" or (limit.operator == "<" and "8.0" not in limit)
        for limit in ceilings
    )


class _Execution:
    def __init__(self, session: Session, test: Test) -> None:
        self.session, self.test, self.item = session, test, test.item
        self.py, self.it = session.py, session.it
        self.node: Value = NONE
        self.skipped_at: set[str] = set()

    def run(self) -> None:
        session, item, it = self.session, self.item, self.it
        instance = self._instance()
        names = list(
            dict.fromkeys([*(fixture.name for fixture in self.test.fixtures), *session.collector.requested(item)])
        )
        self.node = node = self._node(instance, names)
        session.hooks.call(self.test.hooks, "pytest_collection_modifyitems", items=self.py.list(node))
        self.skipped_at = set(self._skips())
        self._skip_if_due("start")
        shared = {name: it.get_attribute(node, name) for name in _SHARED_WITH_REQUESTS}
        requests = Requests(item, self.test.visible, session.lifetimes, {**shared, "node": node})
        holders = [*self.test.hooks, *session.hooks.objects]
        for wrapper in session.hooks.start(holders, "pytest_runtest_protocol", item=node):
            if isinstance(wrapper, Generator):
                session.lifetimes.add_finalizer("function", partial(wrapper.step, it))
        self._around("pytest_runtest_setup", partial(self._set_up_all, requests, instance, names))
        self.note_phase()
        call = partial(self._call_test, requests, instance)
        self._around("pytest_runtest_call", partial(self._around, "pytest_pyfunc_call", call))

    def note_phase(self) -> None:
        """pytest sets its variable anew for each, whatever a fixture has cleared."""
        if self.session.config.runner == "pytest":
            self.py.process.environment.put(self.it, _CURRENT_TEST, self.session.current_test)

    def tear_down(self, widest: str) -> None:
        if self._shares_its_loop():
            self.py.overtaking.let_go_on()
        self.py.overtaking.end()
        end = partial(self.session.lifetimes.end, widest)
        if self.node is not NONE:
            # As in a test, only an error that is certain ends it early.
            with suppress(Raised):
                self._around("pytest_runtest_teardown", end)
        end()
        self.py.overtaking.end()
        self.py.overtaking.check()

    def _shares_its_loop(self) -> bool:
        """Then its tasks go on in later tests."""
        marks = (mark for mark in self.item.marks if mark.name == "asyncio")
        scopes = [string(mark.get(None, name)) for mark in marks for name in ("scope", "loop_scope")]
        scopes.append(str(self.session.config.options.get("asyncio_default_test_loop_scope", "")))
        scopes += [each.scope for each in self.test.fixtures if each.name in ("event_loop", "anyio_backend")]
        return any(scope not in (None, "", "function") for scope in scopes)

    def _around(self, name: str, action: Callable[[], object]) -> Value:
        self.session.hooks.around(self.test.hooks, name, action, item=self.node, pyfuncitem=self.node)
        return NONE

    def _set_up_all(self, requests: Requests, instance: Value, declared: list[str]) -> None:
        self._set_up_packages()
        # A hook may have added names at either end.
        names = texts_in(self.py, self.it.get_attribute(self.node, "fixturenames"))
        for name in takewhile(lambda name: name not in declared, names):
            requests.value(name)
        for scope in SCOPES:
            # pytest turns set-up methods into automatic fixtures, which follow those of the conftests.
            fixtures = [fixture for fixture in self.test.fixtures if fixture.scope == scope]
            for fixture in sorted(fixtures, key=lambda fixture: not fixture.autouse):
                if fixture.is_method or not fixture.autouse:
                    self._set_up(scope, instance)
                requests.value(fixture.name)
            self._set_up(scope, instance)
        requests.arguments([name for name in names if name not in declared])

    def _call_test(self, requests: Requests, instance: Value) -> None:
        item, it = self.item, self.it

        def call(_: Arguments) -> Value:
            if is_case:
                self.session.lifetimes.add_finalizer("function", partial(self._call, instance, "doCleanups"))
                self._call_overrides(instance)
                self._pairs("function", instance, _CASE_METHODS)
            callee = it.get_attribute(instance, item.attribute) if item.classes else item.function
            it.entry.targets &= ~self.session.collector.sites_of_set_up(self.test)
            if item.place.path == item.module.path:
                it.entry.trace = ()
            self.py.exhaust(it.call(callee, arguments))
            self.py.overtaking.check()
            return NONE

        if item.attribute == INHERITED:
            return
        if item.doctest is not None:
            shared = self.py.as_table(requests.value("doctest_namespace")).entries()
            names = {name: value for key, value in shared if (name := string(key))}
            names["getfixture"] = it.get_attribute(requests.value("request"), "getfixturevalue")
            run_examples(self.py, item.module, item.doctest, names)
            return
        arguments = requests.arguments(
            [CASE] if CASE in item.parameters else self.session.collector.parameters_of(item)
        )
        self._skip_if_due("call")
        if (function := underlying_function(self.py, item.function)[0]) is not None:
            self.session.stubs.judge_branches(function)
        is_case = bool(item.classes) and is_unittest_case(self.py, item.classes[-1])
        if (
            is_case
            and isinstance(instance, Instance)
            and self.py.library.value("unittest.TestCase") in instance.cls.mro
        ):
            it.heap.write(instance, "_run_test", Native("run", call))
            it.apply(it.get_attribute(instance, "run"), NONE)
        else:
            call(arguments)

    def _skips(self) -> Iterator[str]:
        """When each skip takes effect. Only one that holds on every machine counts."""
        for mark in marks_in(self.it.get_attribute(self.node, "own_markers")):
            if mark.name == "skipif":
                condition = mark.get(0, "condition", TRUE)
                skips = mark.is_certain and self._always_holds(condition)
                self.session.stubs.judge_condition(condition, mark.instance, self.item.module, skips=skips)
                yield from [self._moment_of(mark)] if skips else []
            elif mark.name == "xfail" and mark.is_certain:
                holds_back = self.it.truth(mark.get(None, "run", TRUE)) is False
                yield from ["start"] if holds_back and self._always_holds(mark.get(0, "condition", TRUE)) else []
            elif mark.name == "skip" and mark.is_certain:
                yield "start"

    def _always_holds(self, condition: Value) -> bool:
        origin = self.it.influence_on(condition)
        is_certain = string(condition) is None and (origin is None or origin.influence is not AMBIENT)
        return is_certain and bool(self.it.truth(condition))

    def _moment_of(self, mark: Mark) -> str:
        """unittest's decorators take effect late: the set-up of whatever is around them still runs."""
        if mark.get(None, "of_unittest") is MISSING:
            return "start"
        is_of_function = any(own.instance is mark.instance for own in marks_of(self.item.function))
        return "call" if is_of_function else "class"

    def _skip_if_due(self, moment: str) -> None:
        if moment in self.skipped_at:
            raise Raised(self.it.apply(self.py.library.value("unittest.SkipTest")))

    def _instance(self) -> Value:
        if not self.item.classes:
            return NONE
        cls = self.item.classes[-1]
        return self.it.apply(cls, Const(self.item.attribute)) if is_unittest_case(self.py, cls) else Instance(cls)

    def _node(self, instance: Value, fixtures: list[str]) -> Value:
        item = self.item
        described = {
            "originalname": item.attribute,
            "name": item.attribute + item.suffix,
            "nodeid": item.name.removeprefix(f"{self.session.config.directory}/") + item.suffix,
            "path": machine.absolute(item.module.path),
            "fixturenames": fixtures,
        }
        return self.it.apply(
            self.py.library.value("pytest.Node"),
            **{name: from_host(value) for name, value in described.items()},
            own_markers=self.py.list(*map(self._as_value, item.marks)),
            config=self.session.hooks.config,
            module=item.module,
            function=item.function,
            cls=item.classes[-1] if item.classes else NONE,
            instance=instance,
            addfinalizer=Native("addfinalizer", self._add_finalizer),
            _follows_flag=Native("follows_flag", self._follows_flag),
        )

    def _as_value(self, mark: Mark) -> Value:
        if mark.is_certain:
            return mark.instance
        cause = Cause(f"whether the test has the mark {mark.name} can't be decided", self.item.place)
        return join([mark.instance, self.it.apply(self.py.library.value("pytest.Mark"), Const(""))], cause)

    def _add_finalizer(self, arguments: Arguments) -> Value:
        self.session.lifetimes.add_finalizer("function", partial(self.it.apply, arguments.get(0, "fin")))
        return NONE

    def _follows_flag(self, _: Arguments) -> Value:
        """Whether the flag, and nothing that is in doubt, led the calling hook here."""
        origin = next(self.it.frames()).influence
        is_decided = self.session.stubs.heeds_hook() or (origin is not None and origin.influence is FLAG)
        return Const(is_decided and not self.it.uncertainty)

    def _set_up(self, scope: str, instance: Value) -> None:
        item, done = self.item, self.session.lifetimes.values[scope]
        self._skip_if_due(scope)
        key = ("set-up", item.module, item.classes if scope != "module" else ())
        if key in done.slots or scope in ("session", "package") or item.doctest is not None:
            return
        self.it.heap.write(done, key, TRUE)
        if scope == "module":
            cleanups = self.py.library.value("unittest.doModuleCleanups")
            self.session.lifetimes.add_finalizer(scope, partial(self.it.apply, cleanups))
            self._pairs(scope, item.module, (*_MODULE_METHODS, *self._nose_methods()), item.module)
        elif scope == "class" and item.classes:
            cls = item.classes[-1]
            if is_unittest_case(self.py, cls):
                self.session.lifetimes.add_finalizer(scope, partial(self._class_cleanups, cls))
            self._pairs(scope, cls, _CLASS_METHODS, cls)
        elif scope == "function" and item.classes:
            self._pairs(scope, instance, (("setup_method", "teardown_method"), *self._nose_methods()), item.function)
        elif scope == "function":
            self._pairs(scope, item.module, (("setup_function", "teardown_function"),), item.function)

    def _set_up_packages(self) -> None:
        lifetimes = self.session.lifetimes
        around = (
            self.it.modules.slots.get(posixpath.join(each, "__init__.py")) for each in parents(self.item.module.path)
        )
        for package in sorted(
            (each for each in around if isinstance(each, Module)), key=lambda module: len(module.path)
        ):
            directory, key = package.path.removesuffix("__init__.py"), ("set-up", package)
            is_around = directory != package.path and self.item.module.path.startswith(directory)
            has_methods = any(name in package.slots for pair in _MODULE_METHODS for name in pair)
            if is_around and has_methods and key not in lifetimes.values["package"].slots:
                self.it.heap.write(lifetimes.values["package"], key, TRUE)
                lifetimes.keep_within("package", directory)
                self._pairs("package", package, _MODULE_METHODS, package)

    def _nose_methods(self) -> tuple[tuple[str, str], ...]:
        return (("setup", "teardown"),) if self.py.process.codebase.shared(_calls_nose_methods) else ()

    def _call_overrides(self, instance: Value) -> None:
        """A library's test case may call any method that the tests' own code doesn't."""
        if not isinstance(instance, Instance) or all(
            is_standard(getattr(base, "name", "")) for base in instance.cls.foreign
        ):
            return
        known = {name for pair in (*_CASE_METHODS, *_CLASS_METHODS) for name in pair}
        methods = {name: value for name, value in members(instance.cls) if isinstance(value, Function)}
        paths = {method.closure.module.path for method in methods.values() if not method.closure.module.is_model}
        units = filter(None, map(self.py.process.codebase.unit, sorted(paths)))
        known.update(name for unit in units for each in unit.outline for name in each.mentions - set(each.defines[:1]))
        overrides = [
            Bound(method, instance)
            for name, method in methods.items()
            if name not in known and not name.startswith("test")
        ]
        may_call(self.it, overrides, Cause("the library's test case may call it", self.item.place))

    def _class_cleanups(self, cls: Value) -> None:
        self.it.apply(self.it.get_attribute(self.py.library.value("unittest.TestCase"), "doCleanups"), cls)

    def _pairs(self, scope: str, holder: Value, pairs: tuple[tuple[str, str], ...], subject: Value = NONE) -> None:
        for before, after in pairs:
            with made_for(scope, before):
                self._call(holder, before, subject)
            self.session.lifetimes.add_finalizer(scope, partial(self._call, holder, after, subject))

    def _call(self, holder: Value, name: str, subject: Value = NONE) -> None:
        """Calls a set-up method if there is one, with its optional argument."""
        for each in options(holder):
            for method in options(attributes.lookup(self.py, each, name)):
                function, bound = underlying_function(self.py, method)
                is_fixture = isinstance(method, (Instance, Unknown))
                if function is not None and not is_fixture:
                    takes_one = any(
                        p.kind != "*" and p.default is None for p in function.node.parameters[bound : bound + 1]
                    )
                    is_patched = "patchings" in getattr(getattr(method, "function", method), "slots", ())
                    self.it.call(method, Arguments([subject] if takes_one and not is_patched else []))
