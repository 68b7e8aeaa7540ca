import _model


def chain(*iterables):
    return iter([element for iterable in iterables for element in iterable])


chain.from_iterable = lambda iterables: chain(*iterables)


def _endless(make):
    """Any number of elements, in any order."""
    return iter([make() for _ in _model.unknown("the iterator is endless")])


def count(start=0, step=1):
    return chain([start], _endless(lambda: _model.unknown("it is counted up", truth=(start >= 0 and step > 0) or None)))


def cycle(iterable):
    elements = list(iterable)
    return chain(elements, _endless(lambda: elements[_model.unknown("the iterator goes round")]))


def repeat(element, times=None):
    return _endless(lambda: element) if times is None else iter([element] * times)


def islice(iterable, *bounds):
    return iter(list(iterable)[slice(*bounds)])


def product(*iterables, repeat=1):
    rows = [()]
    for column in [list(iterable) for iterable in iterables] * repeat:
        rows = [(*row, element) for row in rows for element in column]
    return iter(rows)


def starmap(function, rows):
    return iter([function(*row) for row in rows])


def filterfalse(function, iterable):
    return iter([element for element in iterable if not (function or bool)(element)])


def takewhile(function, iterable):
    for element in iterable:
        if not function(element):
            return
        yield element


def zip_longest(*iterables, fillvalue=None):
    columns = [list(iterable) for iterable in iterables]
    longest = max([len(column) for column in columns])
    return zip(*[column + [fillvalue] * (longest - len(column)) for column in columns])


def tee(iterable, n=2):
    elements = list(iterable)
    return tuple(iter(elements) for _ in range(n))
