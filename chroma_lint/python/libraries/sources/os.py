import io
import os
import re
import shutil

import _model


def putenv(name, value):
    """Children see it; `os.environ` doesn't."""


class _InBytes:
    def __getitem__(self, name):
        return os.environ[name.decode()].encode()

    def __setitem__(self, name, value):
        os.environ[name.decode()] = value.decode()

    def __delitem__(self, name):
        del os.environ[name.decode()]

    def get(self, name, default=None):
        return self[name] if name.decode() in os.environ else default


environb = _InBytes()


def _exit(code=0):
    raise SystemExit(code)


abort = _exit


def _expand_variables(text):
    return re.sub(r"\$(?:(\w+)|\{([^}]*)\})", lambda found: os.getenv(found[1] or found[2], found[0]), text)


def walk(top, topdown=True, onerror=None, followlinks=False):
    top, names = os.fspath(top), os.listdir(top)
    if not _model.is_known(len(names)):
        yield top, list(names), list(names)
        yield os.path.join(top, _model.any_path()), [*_model.any_path()], [*_model.any_path()]
        return
    directories = [name for name in names if _model.is_true(os.path.isdir(os.path.join(top, name)))]
    yield top, directories, [name for name in names if name not in directories]
    for name in directories:
        yield from walk(os.path.join(top, name))


class DirEntry:
    def __init__(self, directory, name):
        self.name, self.path = name, os.path.join(directory, name)

    def __fspath__(self):
        return self.path

    def is_dir(self, **options):
        return os.path.isdir(self.path)

    def is_file(self, **options):
        return os.path.isfile(self.path)

    def stat(self, **options):
        return stat(self.path)

    def is_symlink(self):
        return _model.maybe()

    is_junction = is_symlink

    def inode(self):
        return stat(self.path).st_ino


class _Entries(list):
    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def close(self):
        pass


def scandir(path="."):
    _model.may_raise()
    return _Entries([DirEntry(path, name) for name in os.listdir(path)])


def stat(path, **options):
    return io._Status(path)


lstat = stat


def rename(src, dst, **options):
    shutil.move(src, dst)


replace = renames = rename
