"""Libraries that read typed values from the environment: python-decouple, environs, django-environ and Starlette's."""

import contextlib
import json
import os
import pathlib

import _model
import _pydantic
import dotenv

_REQUIRED = object()


def _read(name, default, cast, file=None):
    fallback = default if file is None else file.get(name, default)
    value = os.environ[name] if fallback is _REQUIRED else os.getenv(name, fallback)
    if cast is None or value is None or not _model.is_known(value):
        return value
    if cast is bool:
        return value != "" and _pydantic.convert(bool, value)
    if cast is list:
        return [each for each in value.split(",") if each] if isinstance(value, str) else value
    return cast(value)


def RepositoryEnv(source, encoding=None):
    return dotenv.dotenv_values(source)


class Config:
    def __init__(self, repository):
        self._file = repository

    def get(self, option, default=_REQUIRED, cast=None):
        return _read(option, default, cast, self._file)

    __call__ = get


def config(option, default=_REQUIRED, cast=None):
    return _read(option, default, cast, dotenv.dotenv_values())


def AutoConfig(search_path=None):
    return config if search_path is None else Config(RepositoryEnv(os.path.join(search_path, ".env")))


class StarletteConfig:
    def __init__(self, env_file=None, environ=None, env_prefix="", **options):
        self._file = None if env_file is None else dotenv.dotenv_values(env_file)
        self._prefix = env_prefix

    def get(self, key, cast=None, default=_REQUIRED):
        return _read(self._prefix + key, default, cast, self._file)

    __call__ = get


def _reader(cast):
    return lambda self, name, default=_REQUIRED, *arguments, **options: _read(self.prefix + name, default, cast)


class Env:
    def __init__(self, *, prefix=None, **options):
        self.prefix = prefix or ""

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):
            raise AttributeError(name)
        return _model.unknown(f"the reader {name}() isn't modelled", doubtful=True)

    @staticmethod
    def read_env(path=None, *arguments, env_file=None, override=False, overwrite=False, **options):
        return dotenv.load_dotenv(path or env_file, override=override or overwrite)

    @contextlib.contextmanager
    def prefixed(self, prefix):
        outer, self.prefix = self.prefix, self.prefix + prefix
        yield self
        self.prefix = outer

    path = _reader(pathlib.Path)
    json = _reader(lambda value: json.loads(value) if isinstance(value, str) else value)
    bool = _reader(bool)
    int = _reader(int)
    float = _reader(float)
    list = _reader(list)
    str = __call__ = _reader(None)


env = Env()


class DjangoEnv(Env):
    def __init__(self, **scheme):
        self.prefix = ""
        self._scheme = scheme

    def __call__(self, var, cast=None, default=_REQUIRED, **options):
        declared = self._scheme.get(var)
        usual_cast, usual_default = declared if isinstance(declared, tuple) else (declared, _REQUIRED)
        default = usual_default if default is _REQUIRED else default
        return _read(self.prefix + var, default, cast or usual_cast or (bool if isinstance(default, bool) else None))

    get_value = __call__
