import os
import re
import shutil

import _model


def putenv(name, value):
    """Children see it; `os.environ` doesn't."""


def _exit(code=0):
    raise SystemExit(code)


abort = _exit


def _expand_variables(text):
    return re.sub(r"\$(?:(\w+)|\{([^}]*)\})", lambda found: os.getenv(found[1] or found[2], found[0]), text)


def walk(top, topdown=True, onerror=None, followlinks=False):
    top, names = os.fspath(top), os.listdir(top)
    if not _model.is_known(len(names)):
        yield top + _model.unknown("it is a directory on disk"), [*_model.unknown("it is a directory on disk")], names
        return
    directories = [name for name in names if _model.is_true(os.path.isdir(os.path.join(top, name)))]
    yield top, directories, [name for name in names if name not in directories]
    for name in directories:
        yield from walk(os.path.join(top, name))


def rename(src, dst):
    shutil.move(src, dst)


replace = rename
