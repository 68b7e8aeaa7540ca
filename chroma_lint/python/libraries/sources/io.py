import os
import pathlib

import _model


class _File:
    """`_before` and `_after` are its text on either side of the position."""

    _is_temporary = False

    def __init__(self, name, text, written=""):
        self.name = name
        self.closed = False
        self._before, self._after = written, text

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()
        return False

    def __iter__(self):
        for line in self._after.splitlines(True):
            yield self._advance(line, self._after[len(line) :])

    def __next__(self):
        return self.readline() or _model.fail("StopIteration", "the file is at its end")

    def _advance(self, text, rest):
        self._before, self._after = self._before + text, rest
        return text

    def read(self, size=None):
        if size is None or size == -1:
            return self._advance(self._after, "")
        return self._advance(self._after[:size], self._after[size:])

    def getvalue(self):
        return self._before + self._after

    def readlines(self):
        return self.read().splitlines(True)

    def readline(self):
        line, end, rest = self._after.partition("\n")
        return self._advance(line + end, rest)

    def tell(self):
        return len(self._before)

    def seek(self, offset, whence=0):
        text = self.getvalue()
        if offset == 0 and whence != 1:
            self._before, self._after = (text, "") if whence else ("", text)
        else:
            position = offset + (0, self.tell(), len(text))[whence]
            self._before, self._after = text[:position], text[position:]
        return self.tell()

    def truncate(self, size=None):
        self._before, self._after = self._before if size is None else self.getvalue()[:size], ""
        self._save()

    def write(self, text):
        self._advance(text, self._after and self._after[len(text) :])
        self._save()
        return len(text)

    def _save(self):
        if self.name is not None:
            _model.write_file(self.name, self.getvalue())

    def _model_handed_out(self):
        self._before += _model.unknown("a library may have written it", doubtful=True)

    def writelines(self, lines):
        self.write("".join(lines))

    def close(self):
        if self._is_temporary and not self.closed:
            os.remove(self.name)
        self.closed = True

    def flush(self):
        pass

    def __getattr__(self, name):
        return _model.unknown("it belongs to an open file")


def StringIO(initial_value="", newline=None):
    return _File(None, initial_value)


BytesIO = StringIO


def open(file, mode="r", *arguments, **options):
    if "w" in mode or "x" in mode:
        _model.may_raise()
        _model.write_file(file, "")
        return _File(file, "")
    if "a" in mode:
        written = _model.read_file(file) or ""
        _model.write_file(file, written)
        return _File(file, "", written)
    return _File(file, _read(file))


def _read(path, *arguments, **options):
    text = _model.read_file(path)
    if text is None:
        return _model.fail("FileNotFoundError", "it is read from a file that isn't in the project")
    return text


def _write(path, text, *arguments, **options):
    _model.write_file(path, text)


def _rename(path, target):
    os.rename(path, target)
    return pathlib.Path(target)


def _move_into(path, target_dir):
    return _rename(path, os.path.join(target_dir, os.path.basename(path)))


def _touch(path, *arguments, **options):
    _model.write_file(path, _model.read_file(path) or "")


def _make_directory(path, name=None, *arguments, **options):
    # With a name, this is the mkdir of pytest's tmpdir, which gives the new directory.
    made = path / name if isinstance(name, str) else path
    os.makedirs(made, exist_ok=options.get("exist_ok", False))
    return made


def _walk(path, *arguments, **options):
    return ((pathlib.Path(top), directories, names) for top, directories, names in os.walk(path))


class _Status:
    def __init__(self, path, **options):
        self.st_size = os.path.getsize(path)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return _model.unknown("it describes a file on disk")
