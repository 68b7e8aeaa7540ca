import contextlib
import functools

import _model


class SkipTest(contextlib._Outcome):
    def __init__(self, reason=None):
        _model.note_skip()


class _Raises:
    def __init__(self, expected):
        self._model_swallows = expected
        self._model_expects = True

    def __enter__(self):
        caught = _model.unknown("it describes an exception")
        caught.value = caught.exception = _model.an_exception("it is the exception that a test expects")
        return caught

    def __exit__(self, kind, error, traceback):
        # The test asserts that its exception comes, so whatever the analysis saw raised is taken for that.
        return error is not None and not isinstance(error, contextlib._Outcome)


def _expecting(expected, function, args, keywords):
    if function is None:
        return _Raises(expected)
    with _Raises(expected) as caught:
        function(*args, **keywords)
    return caught


def _anything(*args, **keywords):
    _model.may_use(*args)
    return contextlib.nullcontext(_model.a_record("it records what happened"))


class _SubTest:
    """A failure or a skip inside it ends only that part of the test."""

    def __enter__(self):
        pass

    def __exit__(self, *error):
        return True


class TestCase:
    def __init__(self, methodName="runTest"):
        self._testMethodName = methodName

    def run(self, result=None):
        return self._run_test()

    def setUp(self):
        pass

    tearDown = asyncSetUp = asyncTearDown = setUp

    @classmethod
    def setUpClass(cls):
        pass

    tearDownClass = setUpClass

    def addCleanup(self, function, /, *args, **keywords):
        self._cleanups = [functools.partial(function, *args, **keywords), *vars(self).get("_cleanups", [])]

    addAsyncCleanup = addCleanup
    addClassCleanup = classmethod(addCleanup)

    def enterContext(self, manager):
        stack = contextlib.ExitStack()
        TestCase.addCleanup(self, stack.close)
        return stack.enter_context(manager)

    enterAsyncContext = enterContext
    enterClassContext = classmethod(enterContext)

    def doCleanups(self):
        cleanups = vars(self).get("_cleanups", [])
        if cleanups:
            self._cleanups = []
        for cleanup in cleanups:
            cleanup()

    def skipTest(self, reason=None):
        raise SkipTest(reason)

    def fail(self, message=None):
        raise AssertionError(message)

    def id(self):
        return "test." + self._testMethodName

    def assertRaises(self, expected, function=None, /, *args, **keywords):
        return _expecting(expected, function, args, keywords)

    def assertRaisesRegex(self, expected, pattern, function=None, /, *args, **keywords):
        return _expecting(expected, function, args, keywords)

    def assertWarns(self, expected, function=None, /, *args, **keywords):
        return _anything() if function is None else function(*args, **keywords)

    def assertWarnsRegex(self, expected, pattern, /, *args, **keywords):
        return self.assertWarns(expected, *args, **keywords)

    def assertTrue(self, value, msg=None):
        assert value

    def assertFalse(self, value, msg=None):
        assert not value

    def assertEqual(self, first, second, msg=None):
        assert first == second

    def assertIn(self, member, container, msg=None):
        assert member in container

    def assertNotIn(self, member, container, msg=None):
        assert member not in container

    def assertNotEqual(self, first, second, msg=None):
        assert first != second

    def assertIsNone(self, obj, msg=None):
        assert obj is None

    def assertIsNotNone(self, obj, msg=None):
        assert obj is not None

    def subTest(self, *args, **keywords):
        return _SubTest()

    def __getattr__(self, name):
        if name.startswith("assert"):
            return _anything
        raise AttributeError(name)


# A mixin may declare these too, and comes later.
for _name in (
    "Is IsNot IsInstance NotIsInstance Less LessEqual Greater GreaterEqual AlmostEqual NotAlmostEqual CountEqual Regex "
    "NotRegex DictEqual ListEqual SetEqual TupleEqual SequenceEqual MultiLineEqual Logs NoLogs"
).split():
    setattr(TestCase, f"assert{_name}", _anything)

IsolatedAsyncioTestCase = TestCase
_module = TestCase()
addModuleCleanup = _module.addCleanup
enterModuleContext = _module.enterContext
doModuleCleanups = _module.doCleanups


def skipIf(condition, reason=None):
    import pytest

    return pytest.mark.skipif(condition, of_unittest=True)


def skipUnless(condition, reason=None):
    return skipIf(not condition)


def skip(reason=None):
    return skipIf(True)(reason) if callable(reason) else skipIf(True)


def expectedFailure(function):
    return function


def main(*args, **keywords):
    pass
