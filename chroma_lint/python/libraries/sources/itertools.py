import _model


def chain(*iterables):
    if _model.is_lazy(*iterables):
        return _in_turn(iterables)
    return iter([element for iterable in iterables for element in iterable])


def _in_turn(iterables):
    for iterable in iterables:
        yield from iterable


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
    window = slice(*bounds)
    stop = bounds[0] if len(bounds) == 1 else bounds[1]
    if _model.is_true(_model.is_iterator(iterable) and _model.is_known(stop) and stop is not None and stop <= 32):
        # What comes later stays in the iterator.
        taken = [next(iterable, _endless) for _ in range(stop)]
        return iter([element for element in taken if element is not _endless][window])
    return iter(list(iterable)[window])


def product(*iterables, repeat=1):
    rows = [()]
    for column in [list(iterable) for iterable in iterables] * repeat:
        rows = [(*row, element) for row in rows for element in column]
    return iter(rows)


def starmap(function, rows):
    return (function(*row) for row in rows)


def filterfalse(function, iterable):
    return (element for element in iterable if not (function or bool)(element))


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


def groupby(iterable, key=None):
    groups = []
    for element in iterable:
        name = element if key is None else key(element)
        if not groups or groups[-1][0] != name:
            groups.append((name, []))
        groups[-1][1].append(element)
    return iter([(name, iter(members)) for name, members in groups])


def accumulate(iterable, func=lambda total, element: total + element, *, initial=None):
    totals = [] if initial is None else [initial]
    for element in iterable:
        totals.append(func(totals[-1], element) if totals else element)
    return iter(totals)


def _choices(elements, length, is_ordered):
    rows = [()]
    for _ in range(length):
        rows = [
            (*row, index)
            for row in rows
            for index in range(len(elements))
            if index not in row and (is_ordered or not row or index > row[-1])
        ]
    return iter([tuple([elements[index] for index in row]) for row in rows])


def combinations(iterable, r):
    return _choices(list(iterable), r, False)


def permutations(iterable, r=None):
    elements = list(iterable)
    return _choices(elements, len(elements) if r is None else r, True)


def dropwhile(function, iterable):
    kept = []
    for element in iterable:
        if kept or not function(element):
            kept.append(element)
    return iter(kept)


def compress(data, selectors):
    return iter([element for element, is_wanted in zip(data, selectors) if is_wanted])


def pairwise(iterable):
    elements = list(iterable)
    return iter(zip(elements, elements[1:]))


def batched(iterable, n, **options):
    elements = list(iterable)
    return iter([tuple(elements[start : start + n]) for start in range(0, len(elements), n)])
