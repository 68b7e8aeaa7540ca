"""Small libraries that stand between a test and its values: tqdm, Fire, Hydra and ruamel.yaml."""

import functools
import sys

import _model
import _omegaconf
import _web
import yaml


class tqdm(_web.Open):
    def __init__(self, iterable=(), *arguments, **options):
        self.iterable = iterable

    def __iter__(self):
        return iter(self.iterable)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    @staticmethod
    def write(*arguments, **options):
        pass


class classproperty:
    def __init__(self, fget):
        self.fget = fget

    def __get__(self, instance, owner=None):
        return self.fget(owner)


def track(sequence, *arguments, **options):
    return sequence


def Fire(component=None, *arguments, **options):
    if component is None:
        component = dict(vars(sys.modules["__main__"]))
    elif isinstance(component, type):
        component = component(**_model.unknown("Fire takes it from the command line", doubtful=True))
    _model.may_call("Fire may call it", *(component.values() if isinstance(component, dict) else [component]))
    return _model.unknown("it is the result of a command")


def instantiate(config, *args, **overrides):
    keywords = {**_omegaconf.OmegaConf.to_container(config, resolve=True), **overrides}
    target = keywords.pop("_target_")
    target = _model.resolve(target) if isinstance(target, str) else target
    is_partial = keywords.pop("_partial_", False)
    for name in ("_convert_", "_recursive_"):
        keywords.pop(name, None)
    for name, value in list(keywords.items()):
        if _model.is_known(value) and isinstance(value, dict) and "_target_" in value:
            keywords[name] = instantiate(value)
    return functools.partial(target, *args, **keywords) if is_partial else target(*args, **keywords)


class YAML(_web.Open):
    def __init__(self, *arguments, **options):
        pass

    def load(self, stream):
        return yaml.load(stream.read_text() if hasattr(stream, "read_text") else stream)
