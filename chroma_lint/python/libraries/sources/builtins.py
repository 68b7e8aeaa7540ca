from io import open

import _model


def any(values):
    for value in values:
        if value:
            return True
    return False


def all(values):
    for value in values:
        if not value:
            return False
    return True


def map(function, *columns):
    return (function(*row) for row in zip(*columns))


def filter(function, values):
    return (value for value in values if (value if function is None else function(value)))


def reversed(values):
    if _model.defines(values, "__reversed__"):
        return values.__reversed__()
    found = list(values)
    found.reverse()
    return iter(found)


def min(*values, key=None, default=None):
    ordered = sorted(values[0] if len(values) == 1 else values, key=key)
    return ordered[0] if ordered else default


def max(*values, key=None, default=None):
    ordered = sorted(values[0] if len(values) == 1 else values, key=key, reverse=True)
    return ordered[0] if ordered else default


def sum(values, start=0):
    for value in values:
        start = start + value
    return start


def format(value, spec=""):
    return f"{value:{spec}}"


def exit(code=None):
    raise SystemExit(code)


quit = exit


def _message(error):
    return "" if not error.args else str(error.args[0] if len(error.args) == 1 else error.args)


def _stepping(step):
    while True:
        try:
            element = step()
        except (StopIteration, StopAsyncIteration):
            return
        yield element


def _enumerating(source, index):
    for element in source:
        yield index, element
        index += 1


def _zipping(*sources):
    iterators = [iter(source) for source in sources]
    while True:
        row = []
        for iterator in iterators:
            try:
                row.append(next(iterator))
            except StopIteration:
                return
        yield tuple(row)


def _comes_up(wanted, iterator):
    """For `in`, which leaves the rest of an iterator."""
    return any(each is wanted or each == wanted for each in iterator)


def _indexing(sequence):
    index = 0
    while True:
        try:
            element = sequence[index]
        except IndexError:
            return
        yield element
        index += 1


def _reading(pair, /, *arguments, **keywords):
    return getattr(*pair)


def _describe(error):
    return f"{type(error).__name__}({', '.join([repr(each) for each in error.args])})"


def _print(*values, sep=" ", end="\n", file, flush=False):
    file.write(sep.join([str(value) for value in values]) + end)


def _stop(result):
    error = StopIteration(result)
    error.value = result
    raise error
