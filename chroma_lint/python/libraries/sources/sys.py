import _model


class _VersionInfo(tuple):
    """Any Python 3 from 3.9 on."""

    major = property(lambda self: self[0])
    minor = property(lambda self: self[1])
    micro = property(lambda self: self[2])

    def __ge__(self, other):
        if tuple(other) <= (3, 9, 0) or tuple(other) >= (4,):
            return tuple(other) < (4,)
        return _model.maybe()

    def __lt__(self, other):
        return not self >= other

    __gt__, __le__ = __ge__, __lt__


version_info = _VersionInfo((3, *[_model.unknown("it depends on the version of Python") for _ in range(4)]))


def exit(code=None):
    raise SystemExit(code)


def exception():
    return _model.an_exception("it is the exception that is being handled")


def exc_info():
    return exception(), exception(), _model.unknown("it is a traceback")


def intern(text):
    return text
