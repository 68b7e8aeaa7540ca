"""Running one test: its skip marks, hooks, fixtures, and the set-up methods of pytest and unittest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from chroma_lint.engine.flow import Raised
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Const,
    Native,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.proof.driver import Ending
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.fixtures import Requests
from chroma_lint.python.runners.items import INHERITED, SCOPES, is_unittest_case, marks_in, texts_in
from chroma_lint.python.runners.session import Session, Test
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.results import Step
from chroma_lint.system import machine
from chroma_lint.system.process import AMBIENT, FLAG

_CURRENT_TEST = Const("PYTEST_CURRENT_TEST")
_MODULE_METHODS = (("setUpModule", "tearDownModule"), ("setup_module", "teardown_module"))
_CLASS_METHODS = (("setUpClass", "tearDownClass"), ("setUpTestData", ""), ("setup_class", "teardown_class"))
_SHARED_WITH_REQUESTS = (
    *("config", "module", "function", "instance", "cls", "keywords", "fixturenames", "path", "fspath", "session"),
)
_CASE_METHODS = (("setUp", "tearDown"), ("asyncSetUp", "asyncTearDown"))


def run_test(session: Session, test: Test, ends: str = "session") -> Ending:
    """`ends` is the widest scope that is torn down afterwards."""
    return session.driver.briskly(partial(_run_test, session, test, ends))


def _run_test(session: Session, test: Test, ends: str) -> Ending:
    item = test.item
    trace = (Step(item.place, f"the test {item.attribute} runs"),)
    owners = (item.module.path, *(module.path for module in test.hooks))
    execution = _Execution(session, test)

    def run() -> None:
        session.lifetimes.move_to(item)
        session.py.process.environment.put(session.it, _CURRENT_TEST, Const(f"{item.name} (call)"))
        session.import_outer_packages(item.module.path)
        execution.run()

    def tear_down() -> None:
        execution.tear_down(ends)
        session.py.process.environment.put(session.it, _CURRENT_TEST, MISSING)

    ending = session.driver.step(item.name, trace, test.all_targets, run, in_test=True)
    session.stubs.settle(owners, skipped=session.is_skip(ending))
    session.driver.step(item.name, trace, test.all_targets, tear_down, in_test=True, is_whole=False)
    return ending


class _Execution:
    def __init__(self, session: Session, test: Test) -> None:
        self.session, self.test, self.item = session, test, test.item
        self.py, self.it = session.py, session.it
        self.node: Value = NONE

    def run(self) -> None:
        session, item, it = self.session, self.item, self.it
        instance = self._instance()
        names = list(dict.fromkeys([*(fixture.name for fixture in self.test.fixtures), *session.requested(item)]))
        self.node = node = self._node(instance, names)
        session.hooks.call(self.test.hooks, "pytest_collection_modifyitems", items=self.py.list(node))
        if self._is_skipped():
            raise Raised(it.apply(self.py.library.value("unittest.SkipTest")))
        shared = {name: it.get_attribute(node, name) for name in _SHARED_WITH_REQUESTS}
        requests = Requests(item, self.test.visible, session.lifetimes, {**shared, "node": node})
        holders = [*self.test.hooks, *session.hooks.objects]
        for wrapper in session.hooks.start(holders, "pytest_runtest_protocol", item=node):
            if isinstance(wrapper, Generator):
                session.lifetimes.add_finalizer("function", partial(wrapper.step, it))
        self._around("pytest_runtest_setup", partial(self._set_up_all, requests, instance, names))
        session.note_set_up(self.test)
        call = partial(self._call_test, requests, instance)
        self._around("pytest_runtest_call", partial(self._around, "pytest_pyfunc_call", call))

    def tear_down(self, widest: str) -> None:
        end = partial(self.session.lifetimes.end, widest)
        if self.node is not NONE:
            self.py.unless_raised(lambda: self._around("pytest_runtest_teardown", end), "BaseException")
        end()

    def _around(self, name: str, action: Callable[[], object]) -> Value:
        self.session.hooks.around(self.test.hooks, name, action, item=self.node, pyfuncitem=self.node)
        return NONE

    def _set_up_all(self, requests: Requests, instance: Value, declared: list[str]) -> None:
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
                self._pairs("function", instance, _CASE_METHODS)
            callee = it.get_attribute(instance, item.attribute) if item.classes else item.function
            if item.place.path == item.module.path:
                it.entry_trace = ()
            self.py.exhaust(it.call(callee, arguments))
            return NONE

        if item.attribute == INHERITED:
            return
        arguments = requests.arguments(self.session.parameters_of(item))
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

    def _is_skipped(self) -> bool:
        """Only a skip that holds on every machine counts."""
        skipped = False
        for mark in marks_in(self.it.get_attribute(self.node, "own_markers")):
            if mark.name == "skipif":
                condition = mark.get(0, "condition", TRUE)
                truth, origin = self.it.truth(condition), self.it.influence_on(condition)
                is_certain = string(condition) is None and (origin is None or origin.influence is not AMBIENT)
                skips = bool(truth) and is_certain
                self.session.stubs.judge_condition(condition, mark.instance, self.item.module, skips=skips)
                skipped = skipped or skips
            skipped = skipped or mark.name == "skip" or (mark.name == "xfail" and mark.get(9, "run", TRUE) is FALSE)
        return skipped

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
            own_markers=self.py.list(*(mark.instance for mark in item.marks)),
            config=self.session.hooks.config,
            module=item.module,
            function=item.function,
            cls=item.classes[-1] if item.classes else NONE,
            instance=instance,
            addfinalizer=Native("addfinalizer", self._add_finalizer),
            _follows_flag=Native("follows_flag", self._follows_flag),
        )

    def _add_finalizer(self, arguments: Arguments) -> Value:
        self.session.lifetimes.add_finalizer("function", partial(self.it.apply, arguments.get(0, "fin")))
        return NONE

    def _follows_flag(self, _: Arguments) -> Value:
        """Whether the flag, and nothing that is in doubt, led the calling hook here."""
        origin = next(self.it.frames()).influence
        return Const(origin is not None and origin.influence is FLAG and not self.it.uncertainty)

    def _set_up(self, scope: str, instance: Value) -> None:
        item, done = self.item, self.session.lifetimes.values[scope]
        key = ("set-up", item.module, item.classes if scope != "module" else ())
        if key in done.slots or scope in ("session", "package"):
            return
        self.it.heap.write(done, key, TRUE)
        if scope == "module":
            if self.py.process.codebase.spells(item.module.path, b"Module"):
                cleanups = self.py.library.value("unittest.doModuleCleanups")
                self.session.lifetimes.add_finalizer(scope, partial(self.it.apply, cleanups))
            self._pairs(scope, item.module, _MODULE_METHODS, item.module)
        elif scope == "class" and item.classes:
            cls = item.classes[-1]
            if is_unittest_case(self.py, cls):
                self.session.lifetimes.add_finalizer(scope, partial(self._class_cleanups, cls))
            self._pairs(scope, cls, _CLASS_METHODS, cls)
        elif scope == "function" and item.classes:
            self._pairs(scope, instance, (("setup_method", "teardown_method"),), item.function)
        elif scope == "function":
            self._pairs(scope, item.module, (("setup_function", "teardown_function"),), item.function)

    def _class_cleanups(self, cls: Value) -> None:
        self.it.apply(self.it.get_attribute(self.py.library.value("unittest.TestCase"), "doCleanups"), cls)

    def _pairs(self, scope: str, holder: Value, pairs: tuple[tuple[str, str], ...], subject: Value = NONE) -> None:
        for before, after in pairs:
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
