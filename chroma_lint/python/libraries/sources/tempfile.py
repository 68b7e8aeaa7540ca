import io

import _model


def mkdtemp(suffix=None, prefix=None, dir=None):
    return _model.fresh_path()


mktemp = mkdtemp


def mkstemp(suffix=None, prefix=None, dir=None, text=False):
    return _model.unknown("it is a file descriptor"), _model.fresh_path() + (suffix or "")


def gettempdir():
    return "/tmp"


class TemporaryDirectory:
    def __init__(self, *arguments, **options):
        self.name = _model.fresh_path()

    def __enter__(self):
        return self.name

    def __exit__(self, *error):
        return False

    def cleanup(self):
        pass


def NamedTemporaryFile(mode="w+b", *arguments, suffix=None, **options):
    return io._File(_model.fresh_path() + (suffix or ""), "")


TemporaryFile = SpooledTemporaryFile = NamedTemporaryFile
