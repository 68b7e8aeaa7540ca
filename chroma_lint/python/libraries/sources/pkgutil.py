import importlib

import _model


class ModuleInfo(tuple):
    module_finder = property(lambda self: self[0])
    name = property(lambda self: self[1])
    ispkg = property(lambda self: self[2])


def iter_modules(path=None, prefix=""):
    names = _model.module_names(_model.unknown("it lists the installed modules") if path is None else path)
    return [ModuleInfo((_model.unknown("it is a finder"), prefix + name, is_package)) for name, is_package in names]


def walk_packages(path=None, prefix="", onerror=None):
    found = []
    for module in iter_modules(path, prefix):
        found.append(module)
        if module.ispkg and prefix:
            found += walk_packages(importlib.import_module(module.name).__path__, module.name + ".")
    return found


def resolve_name(name, *arguments, **options):
    return _model.resolve(name)


def extend_path(path, name):
    return path
