import os
import re
import shutil


def putenv(name, value):
    """Children see it; `os.environ` doesn't."""


def _exit(code=0):
    raise SystemExit(code)


abort = _exit


def _expand_variables(text):
    return re.sub(r"\$(?:(\w+)|\{([^}]*)\})", lambda found: os.getenv(found[1] or found[2], found[0]), text)


def rename(src, dst):
    shutil.move(src, dst)


replace = rename
