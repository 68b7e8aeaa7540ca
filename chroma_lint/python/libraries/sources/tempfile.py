import io
import os
import shutil
import tempfile

import _model

tempdir = "/tmp"  # pytest has asked for it before any test can set TMPDIR.


def mkdtemp(suffix=None, prefix=None, dir=None):
    _model.hand_out(dir)
    return _model.fresh_path(dir)


mktemp = mkdtemp


def mkstemp(suffix=None, prefix=None, dir=None, text=False):
    _model.hand_out(dir)
    path = _model.fresh_path(dir) + (suffix or "")
    _model.write_file(path, _model.unknown("it is written through a file descriptor", doubtful=True))
    return _model.unknown("it is a file descriptor"), path


def gettempdir():
    if tempfile.tempdir is None:
        tempfile.tempdir = os.path.abspath(os.getenv("TMPDIR") or "/tmp")
    return tempfile.tempdir


class TemporaryDirectory:
    def __init__(self, suffix=None, prefix=None, dir=None, *arguments, **options):
        _model.hand_out(dir)
        self.name = _model.fresh_path(dir)

    def __enter__(self):
        return self.name

    def __exit__(self, *error):
        self.cleanup()
        return False

    def cleanup(self):
        shutil.rmtree(self.name)


def NamedTemporaryFile(mode="w+b", *arguments, suffix=None, dir=None, delete=True, delete_on_close=True, **options):
    _model.hand_out(arguments, dir)
    file = io.open(_model.fresh_path(dir) + (suffix or ""), "w")
    file._is_temporary = delete and delete_on_close
    return file


TemporaryFile = SpooledTemporaryFile = NamedTemporaryFile
