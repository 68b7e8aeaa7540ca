"""Also stands for tomli, tomli_w and toml."""

import io
import os

import _model


class TOMLDecodeError(ValueError):
    pass


TomlDecodeError = TOMLDecodeError


def loads(text, *arguments, **options):
    return _model.parse("toml", text, TOMLDecodeError)


def load(file, *arguments, **options):
    return loads((io.open(file) if isinstance(file, (str, os.PathLike)) else file).read())


def dumps(data, **options):
    return _model.serialise(data)


def dump(data, file, **options):
    file.write(dumps(data))
