"""dynaconf: settings files, environments, variables, and the defaults of validators. They are read at first use."""

import contextlib
import json
import os
import runpy

import _model
import _web
import dotenv
import tomllib
import yaml

_ABSENT = object()
_READERS = {"toml": tomllib.loads, "tml": tomllib.loads, "yaml": yaml.load, "yml": yaml.load, "json": json.loads}
_SPELLINGS = {"settings_file": "settings_files", "settings_module": "settings_files"}


def _is(value, kind):
    return _model.is_known(value) and isinstance(value, kind)


def _folded(entries):
    return {key.upper(): _folded(value) if _is(value, dict) else value for key, value in entries.items()}


def _put(entries, key, value, merges):
    *steps, last = key.upper().replace("__", ".").split(".")
    for step in steps:
        entries = entries.setdefault(step, {})
    if not _is(value, dict):
        entries[last] = value
    elif _is(entries.get(last), dict) and (merges or _folded(value).get("DYNACONF_MERGE")):
        for name, inner in value.items():
            _put(entries[last], name, inner, merges)
    else:
        entries[last] = _folded(value)


def _from_text(text):
    """A variable is read as a TOML value where it is one."""
    if not _model.is_known(text):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if text.isdigit():
        return int(text)
    return _model.unknown("it is read as TOML", doubtful=True) if text.startswith(("[", "{")) else text.strip("\"'")


class Validator(_web.Open):
    def __init__(self, *names, default=_ABSENT, **options):
        self.names = names
        self.default = default


class _Section:
    def __init__(self, root, entries, path):
        self.__dict__.update(_root=root, _entries=entries, _path=path)

    def get(self, key, default=None, cast=None, **options):
        first, _, rest = key.upper().replace("__", ".").partition(".")
        value = self._root._value(self._path + first, self._stored().get(first, _ABSENT), is_section=bool(rest))
        if value is _ABSENT:
            return default
        return value.get(rest, default) if rest else value

    def _stored(self):
        return self._entries

    def __getattr__(self, name):
        value = _ABSENT if name.startswith(("_", "pytest")) else self.get(name, _ABSENT)
        if value is _ABSENT:
            raise AttributeError(name)
        return value

    def __getitem__(self, key):
        value = self.get(key, _ABSENT)
        if value is _ABSENT:
            raise KeyError(key)
        return value

    def __setitem__(self, key, value):
        self._root.set(self._path + key, value)

    __setattr__ = __setitem__
    __call__ = get

    def __contains__(self, key):
        return self.get(key, _ABSENT) is not _ABSENT

    exists = __contains__

    def keys(self):
        return [key.lower() for key in self._stored()]

    def __iter__(self):
        return iter(self.keys())

    def items(self):
        return [(key, self.get(key)) for key in self.keys()]

    def to_dict(self, **options):
        return {key: value.to_dict() if _is(value, _Section) else value for key, value in self.items()}


class Dynaconf(_Section):
    def __init__(self, wrapped=None, **options):
        self.__dict__.update(_root=self, _path="", _options={}, _entries=None, _assigned={}, _variables={})
        self.configure(**options)

    def configure(self, settings_module=None, **options):
        for name, value in options.items():
            name = name.lower().removesuffix("_for_dynaconf") if name.lower().endswith("_for_dynaconf") else name
            self._options[_SPELLINGS.get(name, name)] = value
        if settings_module is not None:
            self._options["settings_files"] = settings_module
        self.__dict__.update(_entries=None, _assigned={})

    def _option(self, name, default=None):
        return self._options.get(name, default)

    @property
    def current_env(self):
        if not self._option("environments"):
            return "main"
        chosen = os.getenv(self._option("env_switcher", "ENV_FOR_DYNACONF"), self._option("env", "DEVELOPMENT"))
        return self._option("force_env") or os.getenv("FORCE_ENV_FOR_DYNACONF") or chosen

    def _stored(self):
        if self._entries is None:
            self.__dict__["_entries"] = _folded({key: value for key, value in self._options.items() if key.isupper()})
            self.reload()
        return self._entries

    def reload(self, *arguments, **options):
        if self._option("load_dotenv"):
            dotenv.load_dotenv(
                self._option("dotenv_path") or self._find(".env"), override=self._option("dotenv_override", False)
            )
        self.__dict__.update(_variables=os.environ.copy(), _assigned={})
        for option in ("preload", "settings_files", "secrets", "includes"):
            self._load(self._option(option, ()))
        for validator in self._option("validators", ()):
            self.register(validator)
        for hook in self._option("post_hooks", ()):
            self.update(hook(self) or {})

    def register(self, *validators):
        for validator in validators:
            for name in validator.names if _is(validator, Validator) and validator.default is not _ABSENT else ():
                if self._stored().get(name.upper().partition(".")[0], _ABSENT) is _ABSENT or name not in self:
                    default = validator.default
                    _put(self._entries, name, default(self, validator) if callable(default) else default, False)

    @property
    def validators(self):
        return _web.Open(register=self.register)

    def _find(self, name):
        root = self._option("root_path")
        for directory in [*([] if root is None else [root]), os.getcwd()]:
            for path in (os.path.join(directory, name), os.path.join(directory, "config", name)):
                if _model.is_true(os.path.exists(path)):
                    return path
        return os.path.join(root or os.getcwd(), name)

    def _load(self, names):
        listed = names.replace(";", ",").split(",") if isinstance(names, str) else names
        paths = [self._find(str(name)) for name in (listed if isinstance(listed, (list, tuple)) else [listed])]
        local = [f"{stem}.local{suffix}" for stem, suffix in map(os.path.splitext, paths)]
        for path in [*paths, *[each for each in local if _model.is_true(os.path.exists(each))]]:
            self._load_file(path)

    def _load_file(self, path):
        suffix = path.rpartition(".")[2]
        if suffix == "py":
            names = runpy.run_path(path) if os.path.exists(path) else {}
            sections = [{name: value for name, value in names.items() if name.isupper()}]
        elif suffix not in _READERS or "*" in path:
            sections = [_model.unknown(f"dynaconf's reading of {path} isn't modelled", doubtful=True)]
        else:
            text = _model.read_file(path)
            sections = self._sections({} if text is None else _READERS[suffix](text) or {})
        for section in sections:
            if not _model.is_known(section):
                self._entries.update(section)
                continue
            merges = self._option("merge_enabled") or section.get("dynaconf_merge")
            for key, value in section.items():
                _put(self._entries, key, value, merges)

    def _sections(self, document):
        if not self._option("environments") or not _model.is_known(document):
            return [document]
        tables = {name.lower(): table for name, table in document.items()}
        names = (self._option("default_env", "default"), self.current_env, "global")
        shared = {"dynaconf_merge": tables["dynaconf_merge"]} if "dynaconf_merge" in tables else {}
        return [{**shared, **tables.get(name.lower(), {})} for name in names]

    def _value(self, path, stored, *, is_section):
        """A variable beats the files, and an assignment beats both."""
        if is_section or _is(stored, dict):
            is_table = stored is _ABSENT or _is(stored, dict)
            return _Section(self, {} if stored is _ABSENT else stored, path + "__") if is_table else stored
        prefix = self._option("envvar_prefix", "DYNACONF")
        if path not in self._assigned:
            for name in (f"DYNACONF_{path}", f"{prefix.upper()}_{path}" if prefix else path):
                text = self._variables.get(name)
                stored = stored if text is None else _from_text(text)
        return self._expand(stored) if _is(stored, str) and stored.startswith("@") else stored

    def _expand(self, text):
        if not text.startswith("@format "):
            return _model.unknown(f"dynaconf's {text.split()[0]} isn't modelled", doubtful=True)
        result, *pieces = text.removeprefix("@format ").split("{")
        for piece in pieces:
            field, _, literal = piece.partition("}")
            is_variable = field.startswith("env[")
            result = f"{result}{os.environ[field[4:-1]] if is_variable else self[field[5:].rstrip(']')]}{literal}"
        return result

    def set(self, key, value, *arguments, merge=False, **options):
        _put(self._stored(), key, value, merge or self._option("merge_enabled"))
        path = key.upper().replace(".", "__")
        for name in [f"{path}__{inner.upper()}" for inner in value] if _is(value, dict) else [path]:
            self._assigned[name] = None

    def update(self, data=None, *arguments, **more):
        for key, value in {**(data or {}), **more}.items():
            self.set(key, value)

    def load_file(self, path=None, *arguments, **options):
        self._stored()
        self._load(path)

    def setenv(self, env=None, *arguments, **options):
        self.configure(force_env=env)

    @contextlib.contextmanager
    def using_env(self, env, *arguments, **options):
        previous = self._option("force_env")
        self.setenv(env)
        try:
            yield
        finally:
            self.setenv(previous)

    def from_env(self, env="", **options):
        return Dynaconf(**{**self._options, "force_env": env})

    def as_dict(self, env=None, **options):
        return {key.upper(): value for key, value in self.to_dict().items()}

    as_bool = as_int = as_float = _Section.get
