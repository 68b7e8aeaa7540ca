"""Streamlit: the session's state, widgets, and the AppTest that runs a script from its top each time.

A widget has its default until a test touches one. Outside an AppTest nothing ever does.
"""

import os
import runpy

import _handlers
import _model
import _web
import dotenv
import tomllib

_CHANGES = ("set_", "click", "input", "select", "unselect", "check", "uncheck", "increment", "decrement", "upload")


class _Stop(BaseException):
    pass


class _Session:
    def __init__(self, is_tested):
        self.is_tested = is_tested
        self.values = {}
        self.touched = {}
        """The key of each widget that a test has used since the last run, or else its kind."""
        self.counts = {}
        self.wants_rerun = False


class SessionState:
    def __init__(self, session):
        self.__dict__["_session"] = session

    def __getitem__(self, key):
        return self._session.values.get(key, _model.unknown("a widget may have set it"))

    def __setitem__(self, key, value):
        self._session.values[key] = value

    def __delitem__(self, key):
        self._session.values.pop(key, None)

    def __getattr__(self, name):
        if name in ("get", "pop", "setdefault", "update", "clear", "keys", "values", "items"):
            return getattr(self._session.values, name)
        if name.startswith(("__", "pytest")):
            raise AttributeError(name)
        return self[name]

    __setattr__ = __setitem__
    __delattr__ = __delitem__

    def __contains__(self, key):
        return key in self._session.values

    def __iter__(self):
        return iter(list(self._session.values))

    def __len__(self):
        return len(self._session.values)

    def to_dict(self):
        return dict(self._session.values)


session_state = SessionState(_Session(is_tested=False))


class _Secrets:
    """The first look at them puts the top-level ones into the environment."""

    _FILE = ".streamlit/secrets.toml"
    _is_read = False

    def _look(self, *arguments, **options):
        if not self._is_read:
            self._is_read = True
            self._export()
        return _web.unmodelled("secrets")

    def _export(self):
        exists = os.path.isfile(self._FILE)
        if not _model.is_known(exists):  # What isn't committed may hold any variable, in any format.
            dotenv.load_dotenv(self._FILE, override=True)
        elif exists:
            with open(self._FILE, "rb") as file:
                for name, value in tomllib.load(file).items():
                    if type(value) in (str, int, float):
                        os.environ[name] = str(value)

    def __getattr__(self, name):
        if name.startswith(("__", "pytest")):
            raise AttributeError(name)
        return self._look()

    __getitem__ = __contains__ = __iter__ = __len__ = get = _look


secrets = _Secrets()


def _show(kind, default, options, *, is_trigger=False):
    """A trigger, such as a button, forgets its value after one run."""
    session, key = session_state._session, options.get("key")
    value = default if is_trigger else session.values.get(key, default)
    session.counts[kind] = session.counts.get(kind, 0) + 1
    is_named = key is not None and key in session.touched
    if is_named or kind in session.touched:
        given, is_alone = session.touched[key if is_named else kind]
        if is_named or is_alone or _model.unknown("which widget the test uses isn't known", doubtful=True):
            value = given
            callback = options.get("on_click") or options.get("on_change") or options.get("on_submit")
            if callback is not None:
                callback(*(options.get("args") or ()), **(options.get("kwargs") or {}))
    if not is_trigger and not session.is_tested:
        return value
    if key is not None:
        session.values[key] = value
    return value


def _trigger(kind, default):
    return lambda self, *arguments, **options: _show(kind, default, options, is_trigger=True)


def _input(kind, default):
    return lambda self, label="", value=default, *arguments, **options: _show(kind, value, options)


def _choice(kind):
    def show(self, label="", options=(), index=0, *arguments, **others):
        return _show(kind, None if index is None else next(iter(list(options)[index:]), None), others)

    return show


def _other_input(kind):
    return lambda self, *arguments, **options: _show(kind, _model.unknown("it is a widget's default"), options)


class Container(_web.Open):
    button = form_submit_button = _trigger("button", False)
    download_button = _trigger("download_button", False)
    chat_input = _trigger("chat_input", None)
    file_uploader = _trigger("file_uploader", None)
    text_input = _input("text_input", "")
    text_area = _input("text_area", "")
    checkbox = _input("checkbox", False)
    toggle = _input("toggle", False)
    selectbox = _choice("selectbox")
    radio = _choice("radio")
    slider = _other_input("slider")
    number_input = _other_input("number_input")
    multiselect = _other_input("multiselect")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def container(self, *arguments, **options):
        return self

    form = expander = popover = status = chat_message = empty = spinner = container

    def columns(self, spec, *arguments, **options):
        return [self for _ in (range(spec) if isinstance(spec, int) else spec)]

    tabs = columns


sidebar = Container()
button = sidebar.button
download_button = sidebar.download_button
chat_input = sidebar.chat_input
file_uploader = sidebar.file_uploader
text_input = sidebar.text_input
text_area = sidebar.text_area
checkbox = sidebar.checkbox
toggle = sidebar.toggle
selectbox = sidebar.selectbox
radio = sidebar.radio
slider = sidebar.slider
number_input = sidebar.number_input
multiselect = sidebar.multiselect
container = sidebar.container
columns = sidebar.columns


def stop():
    if session_state._session.is_tested:
        raise _Stop


def rerun(**options):
    session_state._session.wants_rerun = True
    stop()


class _Element:
    """Any part of a page, as a test finds it."""

    def __init__(self, app, kind, key=None):
        self._app = app
        self._kind = kind
        self._key = key

    def __call__(self, key=None):
        return _Element(self._app, key if self._kind == "get" else self._kind, None if self._kind == "get" else key)

    def __getitem__(self, index):
        return self

    def __iter__(self):
        return iter([self] if _model.maybe() else [])

    def __len__(self):
        return _model.unknown("it belongs to a Streamlit page")

    def __getattr__(self, name):
        if name.startswith(_CHANGES):
            return self._change if name in ("set_value", "input", "select", "click", "check") else self._change_somehow
        return _find(self._app, name)

    def _change(self, value=True):
        session = self._app.session_state._session
        session.touched[self._key or self._kind] = value, session.counts.get(self._kind) == 1
        return self

    def _change_somehow(self, *arguments, **options):
        return self._change(_model.unknown("a test has changed the widget", doubtful=True))

    def run(self, **options):
        return self._app.run()


def _find(app, name):
    is_block = name in ("main", "sidebar", "get", "children", "columns", "tabs", "expander", "chat_message", "status")
    is_widget = name in vars(Container) or name.endswith(("_input", "_picker", "_slider", "_group"))
    return _Element(app, name) if is_block or is_widget else _web.unmodelled(name)


class AppTest:
    def __init__(self, script):
        self._script = script
        self.session_state = SessionState(_Session(is_tested=True))

    @classmethod
    def from_file(cls, script_path, **options):
        # Like a .env file, the script is looked for from the calling file's directory.
        path = dotenv.find_dotenv(str(script_path))
        return cls(lambda: runpy.run_path(path, run_name="__main__"))

    @classmethod
    def from_function(cls, script, *, args=None, kwargs=None, **options):
        return cls(lambda: script(*(args or ()), **(kwargs or {})))

    @classmethod
    def from_string(cls, script, **options):
        return cls(lambda: exec(script))

    def switch_page(self, page_path):
        self._script = AppTest.from_file(page_path)._script
        return self

    def run(self, **options):
        outer, session = session_state._session, self.session_state._session
        session_state.__dict__["_session"] = session
        for _ in range(3):
            session.counts, session.wants_rerun = {}, False
            _handlers.survive(self._script)
            session.touched = {}
            if not session.wants_rerun:
                break
        session_state.__dict__["_session"] = outer
        return self

    def __getattr__(self, name):
        return _find(self, name)
