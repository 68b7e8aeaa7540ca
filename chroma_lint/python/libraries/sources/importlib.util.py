"""Also stands for importlib.machinery. `find_spec` is a guard, and is modelled with the stubs."""

import types

import _model


class ModuleSpec:
    def __init__(self, name, loader=None, *, origin=None, loader_state=None, is_package=None):
        self.name = name
        self.loader = loader
        self.origin = origin
        self.submodule_search_locations = [] if is_package else None


class SourceFileLoader:
    def __init__(self, fullname, path):
        self.name = fullname
        self.path = path

    def create_module(self, spec):
        return _model.module_for_file(self.name, self.path)

    def exec_module(self, module):
        _model.execute_module(module)

    def load_module(self, name=None):
        return _model.execute_module(self.create_module(None))


def LazyLoader(loader):
    return loader


def spec_from_loader(name, loader, *, origin=None, is_package=None):
    return ModuleSpec(name, loader, origin=origin, is_package=is_package)


def spec_from_file_location(name, location=None, *, loader=None, submodule_search_locations=None):
    return ModuleSpec(name, loader or SourceFileLoader(name, location), origin=str(location))


def module_from_spec(spec):
    if not _model.is_known(spec):
        return _model.derived(spec)
    module = spec.loader.create_module(spec) if hasattr(spec.loader, "create_module") else None
    if module is None:
        module = types.ModuleType(spec.name)
    module.__spec__ = spec
    if spec.submodule_search_locations is not None:
        module.__path__ = spec.submodule_search_locations
    return module
