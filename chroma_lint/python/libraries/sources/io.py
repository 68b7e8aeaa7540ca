import os

import _model


class _File:
    def __init__(self, name, text):
        self.name = name
        self._text = text

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def __iter__(self):
        return iter(self.readlines())

    def read(self, size=None):
        return self._text

    getvalue = read

    def readlines(self):
        return self._text.splitlines(True)

    def readline(self):
        line, end, self._text = self._text.partition("\n")
        return line + end

    def writelines(self, lines):
        self.write("".join(lines))

    def close(self):
        pass

    flush = close

    def write(self, text):
        self._text = self._text + text
        if self.name is not None:
            _model.write_file(self.name, self._text)

    def __getattr__(self, name):
        return _model.unknown("it belongs to an open file")


def StringIO(text=""):
    return _File(None, text)


BytesIO = StringIO


def open(file, mode="r", *arguments, **options):
    if "w" in mode or "x" in mode:
        _model.may_raise()
        _model.write_file(file, "")
        return _File(file, "")
    if "a" in mode:
        return _File(file, _model.read_file(file) or "")
    return _File(file, _read(file))


def _read(path, *arguments, **options):
    text = _model.read_file(path)
    if text is None:
        return _model.fail("FileNotFoundError", "it is read from a file that isn't in the project")
    return text


def _write(path, text, *arguments, **options):
    _model.write_file(path, text)


def _touch(path, *arguments, **options):
    _model.write_file(path, "")


def _make_directory(path, name=None, *arguments, **options):
    # With a name, this is the mkdir of pytest's tmpdir, which gives the new directory.
    made = path / name if isinstance(name, str) else path
    os.makedirs(made)
    return made
