"""pytest's public names and built-in fixtures. `importorskip` is a guard, and is modelled with the stubs."""

import contextlib
import os
import sys
import unittest
from pathlib import Path

import _model

Skipped = unittest.SkipTest


class Exit(contextlib._Outcome):
    pass


class Failed(contextlib._Outcome):
    pass


class UsageError(Exception):
    pass


def skip(reason="", *, allow_module_level=False, msg=None):
    raise Skipped(reason)


def fail(reason="", pytrace=True, msg=None):
    raise Failed(reason)


def exit(reason="", returncode=None, msg=None):
    raise Exit(reason)


xfail = fail
skip.Exception = Skipped
fail.Exception = Failed
exit.Exception = Exit


def raises(expected_exception=Exception, function=None, /, *args, match=None, **keywords):
    return unittest._expecting(expected_exception, function, args, keywords)


def warns(expected=None, function=None, /, *args, match=None, **keywords):
    return unittest._anything() if function is None else function(*args, **keywords)


deprecated_call = warns


def hookimpl(function=None, **options):
    def mark(function):
        function.pytest_impl = options
        return function

    return mark if function is None else mark(function)


class StashKey:
    def __class_getitem__(cls, kind):
        return cls


class Fixture:
    def __init__(self, function, scope, params, autouse, name, ids=None):
        self.__wrapped__, self.ids = function, ids
        self.scope = scope
        self.params = params
        self.autouse = autouse
        self.name = name

    def _choose_scope(self, name):
        return self.scope(fixture_name=name, config=Config._current) if callable(self.scope) else self.scope


def fixture(function=None, *, scope="function", params=None, autouse=False, name=None, ids=None, **options):
    if function is None:
        return lambda function: Fixture(function, scope, params, autouse, name, ids)
    return Fixture(function, scope, params, autouse, name, ids)


yield_fixture = fixture


class Mark:
    def __init__(self, name, args=(), kwargs=None):
        self.name = name
        self.args = args
        self.kwargs = kwargs or {}

    def with_args(self, *args, **kwargs):
        return Mark(self.name, (*self.args, *args), {**self.kwargs, **kwargs})

    def __call__(self, *args, **kwargs):
        if len(args) == 1 and not kwargs and _model.is_known(args[0]) and callable(args[0]):
            target = args[0]
            earlier = vars(target).get("pytestmark", [])
            target.pytestmark = [*(earlier if isinstance(earlier, list) else [earlier]), self]
            return target
        made = self.with_args(*args, **kwargs)
        if self.name == "skipif":
            _model.note_condition(made)
        if self.name in ("skipif", "xfail"):
            for condition in (*args, kwargs.get("condition")):
                _model.may_run(condition)
        if self.name == "filterwarnings":
            for text in args:
                _model.load_category(text)
        return made


class lazy_fixture:
    """A parameter that stands for a fixture, as the plugins of that name make it."""

    def __init__(self, name):
        self.name = name


class _Marks:
    def __getattr__(self, name):
        return Mark(name)


mark = _Marks()


class ParameterSet:
    def __init__(self, *values, marks=(), id=None):
        self.values = values
        self.marks = marks


param = ParameterSet
_ABSENT = object()


class MonkeyPatch:
    def __init__(self):
        self._undo = []

    @classmethod
    def context(cls):
        return cls()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.undo()
        return False

    def setattr(self, target, name=_ABSENT, value=_ABSENT, raising=True):
        if value is _ABSENT or (name is _ABSENT and isinstance(target, str)):
            value = name if value is _ABSENT else value
            owner, _, name = target.rpartition(".")
            target = _model.resolve(owner)
        self._undo.insert(0, _model.save_attribute(target, name))
        setattr(target, name, value)

    def delattr(self, target, name=_ABSENT, raising=True):
        if name is _ABSENT:
            owner, _, name = target.rpartition(".")
            target = _model.resolve(owner)
        if not raising and not hasattr(target, name):
            return
        self._undo.insert(0, _model.save_attribute(target, name))
        delattr(target, name)

    def setitem(self, dic, name, value):
        self._undo.insert(0, _model.save_items(dic, name))
        dic[name] = value

    def delitem(self, dic, name, raising=True):
        if dic is sys.modules and name not in dic:
            return  # pytest then has nothing to undo, so a module that is loaded next stays.
        self._undo.insert(0, _model.save_deleted(dic, name))
        del dic[name]

    def setenv(self, name, value, prepend=None):
        earlier = prepend + os.environ[name] if prepend and name in os.environ else ""
        self.setitem(os.environ, name, str(value) + earlier if earlier else str(value))

    def delenv(self, name, raising=True):
        self.delitem(os.environ, name)

    def syspath_prepend(self, path):
        saved = sys.path[:]
        self._undo.insert(0, lambda: sys.path.__setitem__(slice(None, None, None), saved))
        sys.path.insert(0, str(path))

    def chdir(self, path):
        old = os.getcwd()
        self._undo.insert(0, lambda: os.chdir(old))
        os.chdir(path)

    def undo(self):
        undo, self._undo = self._undo, []
        for restore in undo:
            restore()


class _Open:
    """An object of pytest's, of which only some attributes are modelled."""

    def __init__(self, **attributes):
        self.__dict__.update(attributes)

    def __getattr__(self, name):
        return _model.unknown("it belongs to pytest")


class Config(_Open):
    """Also stands for the parser and its groups, which declare the options."""

    def __init__(self, rootpath, ini, given, register):
        Config._current = self
        self.rootpath = self.rootdir = Path(rootpath)
        self.option = self.known_args_namespace = _Open()
        self._ini = ini
        self._given = given
        self._options = {}
        self._cleanups = []
        self._session = _Open(config=self, items=[], stash={})
        self.stash = {}
        self.pluginmanager = _Open(register=register, import_plugin=register)

    def add_cleanup(self, function):
        self._cleanups.insert(0, function)

    def _clean_up(self):
        for function in self._cleanups:
            function()

    def getgroup(self, *args, **keywords):
        return self

    def addoption(self, *names, action="store", default=None, dest=None, **options):
        value = {"store_true": False, "store_false": True}.get(action) if default is None else default
        value = _model.by_default(value)
        for name in names:
            if name in self._given:
                value = action == "store_true" if action.startswith("store_") else self._given[name]
        for name in (*names, dest or names[-1].lstrip("-").replace("-", "_")):
            self._options[name] = value
            setattr(self.option, name, value)

    def addini(self, name, help=None, type=None, default=""):
        value = self._ini.setdefault(name, default)
        if type in ("linelist", "args") and isinstance(value, str):
            pieces = value.split("\n" if type == "linelist" else None)
            self._ini[name] = [piece.strip() for piece in pieces if piece.strip()]
        elif type == "bool" and isinstance(value, str):
            self._ini[name] = value.strip().lower() in ("y", "yes", "t", "true", "on", "1")

    def getini(self, name):
        return self._ini.get(name, _model.unknown("it is one of pytest's settings"))

    def getoption(self, name, default=None, skip=False):
        return self._options.get(name, _model.unknown("it is one of pytest's options"))

    getvalue = getoption

    def addinivalue_line(self, name, line):
        pass

    def __getattr__(self, name):
        if name in ("workerinput", "slaveinput") and _model.maybe():
            raise AttributeError(name)
        return _model.unknown("it belongs to pytest")


class _Keywords:
    def __init__(self, node):
        self._node = node

    def __iter__(self):
        node = self._node
        return iter([*node.nodeid.replace("::", "/").split("/"), *[mark.name for mark in node.own_markers]])

    keys = __iter__

    def __contains__(self, name):
        return name in list(self)

    def get(self, name, default=None):
        return self._node.get_closest_marker(name) or name in self or default

    __getitem__ = get


class Node(_Open):
    def __init__(self, **attributes):
        self.__dict__.update(attributes)
        self.path = self.fspath = Path(self.path)
        self.obj = self.function
        self.session = self.config._session
        self.stash = {}
        self.keywords = _Keywords(self)

    def add_marker(self, marker, append=True):
        marker = Mark(marker) if isinstance(marker, str) else marker
        # Hooks skip for reasons of the machine, which is no isolation, unless they ask the flag.
        if _model.is_known(marker) and (marker.name not in ("skip", "skipif", "xfail") or self._follows_flag()):
            self.own_markers.append(marker)

    def iter_markers(self, name=None):
        return iter([mark for mark in self.own_markers if name is None or mark.name == name])

    def get_closest_marker(self, name, default=None):
        return next(self.iter_markers(name), default)


class FixtureRequest(_Open):
    def __getattr__(self, name):
        if name == "param":
            raise AttributeError(name)
        return _model.unknown("it belongs to pytest")


class Metafunc(_Open):
    def parametrize(self, *args, **kwargs):
        self.marks.append(Mark("parametrize", args, kwargs))


class Pytester(_Open):
    def __getattr__(self, name):
        if name.startswith(("make", "inline_runsource")):
            return self._write_code
        return _model.unknown("it belongs to pytest")

    def _write_code(self, *sources, **files):
        for source in (*sources, *files.values()):
            exec(source)
        return Path(_model.fresh_path())


class TempPathFactory:
    def mktemp(self, basename="", numbered=True):
        return Path(_model.fresh_path())

    getbasetemp = mktemp


@fixture
def monkeypatch():
    with MonkeyPatch() as patcher:
        yield patcher


@fixture
def benchmark():
    def run(function, /, *args, **keywords):
        return function(*args, **keywords)

    run.pedantic = lambda function, args=(), kwargs=None, **options: function(*args, **(kwargs or {}))
    run.extra_info = {}
    run.stats = _model.unknown("it is measured")
    return run


@fixture
def caplog():
    """The name of a logger is often that of a module, which it doesn't load."""
    records = _model.a_record("it records what was logged")
    return _Open(set_level=lambda level, logger=None: None, at_level=unittest._anything, records=records)


@fixture
def recwarn():
    return _model.a_record("it records the warnings")


@fixture
def subtests():
    return _Open(test=unittest.TestCase().subTest)


@fixture(scope="session")
def doctest_namespace():
    return {}


@fixture
def pytester(monkeypatch):
    path = Path(_model.fresh_path())
    monkeypatch.chdir(path)
    monkeypatch.setenv("HOME", path)
    monkeypatch.setenv("USERPROFILE", path)
    return Pytester(path=path, tmpdir=path, monkeypatch=monkeypatch)


@fixture
def testdir(pytester):
    return pytester


@fixture
def tmp_path():
    return Path(_model.fresh_path())


@fixture(scope="session")
def tmp_path_factory():
    return TempPathFactory()


@fixture(scope="session")
def pytestconfig(request):
    return request.config


@fixture(scope="session")
def worker_id():
    return _model.unknown("it names an xdist worker", truth=True)


tmpdir = fixture(tmp_path.__wrapped__, name="tmpdir")
tmpdir_factory = fixture(tmp_path_factory.__wrapped__, scope="session", name="tmpdir_factory")
