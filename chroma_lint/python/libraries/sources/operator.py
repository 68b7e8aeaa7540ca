def itemgetter(*keys):
    return lambda target: target[keys[0]] if len(keys) == 1 else tuple(target[key] for key in keys)


def _follow(target, path):
    for name in path.split("."):
        target = getattr(target, name)
    return target


def attrgetter(*paths):
    return lambda target: (
        _follow(target, paths[0]) if len(paths) == 1 else tuple(_follow(target, path) for path in paths)
    )


def methodcaller(name, /, *args, **keywords):
    return lambda target: getattr(target, name)(*args, **keywords)


def setitem(target, key, value):
    target[key] = value


def ior(a, b):
    a |= b
    return a


call = lambda function, /, *args, **keywords: function(*args, **keywords)
getitem = lambda target, key: target[key]
contains = lambda container, element: element in container
add = concat = lambda a, b: a + b
sub = lambda a, b: a - b
mul = lambda a, b: a * b
truediv = lambda a, b: a / b
or_ = lambda a, b: a | b
and_ = lambda a, b: a & b
eq = lambda a, b: a == b
ne = lambda a, b: a != b
lt = lambda a, b: a < b
le = lambda a, b: a <= b
gt = lambda a, b: a > b
ge = lambda a, b: a >= b
is_ = lambda a, b: a is b
is_not = lambda a, b: a is not b
not_ = lambda a: not a
truth = bool
floordiv = lambda a, b: a // b
mod = lambda a, b: a % b
pow = lambda a, b: a**b
xor = lambda a, b: a ^ b
neg = lambda a: -a
invert = lambda a: ~a
index = lambda a: a if isinstance(a, int) else a.__index__()


def iadd(a, b):
    a += b
    return a


iconcat = iadd


def delitem(target, key):
    del target[key]
