"""The project's own entry points. Those of other packages stand only in a group that has none of these."""

import _model


class PackageNotFoundError(ModuleNotFoundError):
    pass


class EntryPoint:
    def __init__(self, name, value, group, is_inner=False):
        self.name, self.value, self.group, self._is_inner = name, value, group, is_inner
        self.module, _, self.attr = value.partition(":")

    def load(self):
        return _model.resolve(self.value)

    resolve = load

    def __getattr__(self, name):
        return _model.unknown("it describes an entry point")


class EntryPoints:
    def __init__(self, listed):
        self._listed = listed

    def __iter__(self):
        reason = "the package that declares it may not be installed"
        installed = [each for each in self._listed if not (each._is_inner and _model.perhaps(reason))]
        return iter(installed if self._listed else _model.unknown("another package may declare an entry point"))

    def __len__(self):
        return len(list(self))

    def __contains__(self, group):
        return group in self.groups

    def __getitem__(self, key):
        # Up to Python 3.11 the whole collection is also a dict of groups.
        if isinstance(key, int):
            return list(self)[key]
        return self.select(group=key) if key in self.groups else self.select(name=key)[0]

    def get(self, group, default=None):
        return self.select(group=group)

    def select(self, **wanted):
        return EntryPoints([each for each in self._listed if all(getattr(each, key) == wanted[key] for key in wanted)])

    names = property(lambda self: {each.name for each in self})
    groups = property(lambda self: {each.group for each in self._listed})


def entry_points(**wanted):
    return EntryPoints([EntryPoint(*declared) for declared in _model.entry_points()]).select(**wanted)


def iter_entry_points(group, name=None):
    return iter(entry_points(group=group) if name is None else entry_points(group=group, name=name))


def load_entry_point(distribution, group, name):
    return entry_points(group=group)[name].load()
