"""OmegaConf's configurations and interpolations, and the ones that Hydra composes."""

import dataclasses
import os
import sys

import _model
import _web
import dotenv
import yaml

MISSING = "???"
_ABSENT = object()
_resolvers = {}
_directories = []


def _is(value, kind):
    return _model.is_known(value) and isinstance(value, kind)


def _wrap(value, parent):
    if _is(value, DictConfig):
        return DictConfig(value._content, parent)
    if _is(value, dict):
        return DictConfig(value, parent)
    if _is(value, (list, tuple)):
        return [_wrap(each, parent) for each in value]
    if _model.is_known(value) and _model.is_true(dataclasses.is_dataclass(value)):
        names = [field.name for field in dataclasses.fields(value)]
        return DictConfig({name: _default_of(value, name) for name in names}, parent)
    return value


def _default_of(holder, name):
    field = next(each for each in dataclasses.fields(holder) if each.name == name)
    is_made = isinstance(holder, type) and field.default_factory is not dataclasses.MISSING
    return field.default_factory() if is_made else getattr(holder, name, MISSING)


class DictConfig:
    def __init__(self, content, parent=None):
        self.__dict__["_parent"] = parent
        self.__dict__["_content"] = {key: _wrap(value, self) for key, value in content.items()}

    def __getitem__(self, key):
        return _expand(self._content[key], self)

    def __getattr__(self, name):
        value = _ABSENT if name.startswith(("__", "pytest")) else self.get(name, _ABSENT)
        if value is _ABSENT:
            raise AttributeError(name)
        return value

    def get(self, key, default_value=None):
        return _expand(self._content.get(key, default_value), self)

    def __setitem__(self, key, value):
        self._content[key] = _wrap(value, self)

    __setattr__ = __setitem__

    def __delitem__(self, key):
        del self._content[key]

    def __contains__(self, key):
        return key in self._content

    def __iter__(self):
        return iter(self._content)

    def __len__(self):
        return len(self._content)

    def keys(self):
        return self._content.keys()

    def values(self):
        return [self[key] for key in self._content]

    def items(self):
        return [(key, self[key]) for key in self._content]

    def pop(self, key, default=None):
        return _expand(self._content.pop(key, default), self)

    def update(self, entries=(), **more):
        for key, value in dict(entries, **more).items():
            self[key] = value

    def copy(self):
        return DictConfig(self._content, self._parent)

    def merge_with(self, *others):
        for other in others:
            for key, value in _wrap(other, None)._content.items():
                own = self._content.get(key)
                if _is(own, DictConfig) and _is(value, DictConfig):
                    own.merge_with(value)
                elif own is None or not _model.is_true(value == MISSING):
                    self[key] = value


def _expand(value, node):
    if _is(value, list):
        return (
            [_expand(each, node) for each in value] if any(_is(each, str) and "${" in each for each in value) else value
        )
    if not _is(value, str) or "${" not in value:
        return value
    start = value.find("${")
    end = value.find("}", start)
    while end >= 0 and value.count("${", start, end) > value.count("}", start, end + 1):
        end = value.find("}", end + 1)
    if end < 0:
        return value
    found = _look_up(value[start + 2 : end].strip(), node)
    return found if start == 0 and end == len(value) - 1 else f"{value[:start]}{found}{_expand(value[end + 1 :], node)}"


def _look_up(reference, node):
    name, colon, rest = reference.partition(":")
    if not colon or "${" in name:
        return _select(node, _expand(reference, node), _model.unknown("an interpolation names no key", doubtful=True))
    words = [each.strip() for each in (rest.split(",", 1) if name.startswith("oc.") else rest.split(",")) if rest]
    arguments = [None if each == "null" else _expand(each.strip("'\""), node) for each in words]
    if name in _resolvers:
        return _resolvers[name](*arguments)
    if name in ("oc.env", "env"):
        return os.getenv(*arguments) if len(arguments) > 1 else os.environ[arguments[0]]
    if name == "oc.select":
        return _select(node, arguments[0], arguments[1] if len(arguments) > 1 else None)
    if reference == "hydra:runtime.cwd":
        return os.getcwd()
    return _model.unknown(f"the resolver {name} isn't modelled", doubtful=True)


def _select(node, key, default):
    """A key starts at the root, unless dots lead it."""
    steps = key.lstrip(".")
    dots = len(key) - len(steps)
    while node._parent is not None and dots != 1:
        node, dots = node._parent, dots and dots - 1
    for step in steps.replace("[", ".").replace("]", "").split("."):
        if not _is(node, (DictConfig, list)):
            return default if _model.is_known(node) else node
        node = node[int(step)] if isinstance(node, list) else node.get(step, _ABSENT)
    return default if node is _ABSENT else node


def _plain(value, resolves):
    if _is(value, list):
        return [_plain(each, resolves) for each in value]
    if not _is(value, DictConfig):
        return value
    return {key: _plain(each, resolves) for key, each in (value if resolves else value._content).items()}


class _OmegaConf(_web.Open):
    def create(self, obj=None, **options):
        return _wrap((yaml.load(obj) if _is(obj, str) else obj) or {}, None)

    structured = create

    def load(self, file_):
        return self.create(yaml.load(open(file_) if isinstance(file_, (str, os.PathLike)) else file_))

    def save(self, config, f, resolve=False):
        yaml.dump(_plain(config, resolve), open(f, "w") if isinstance(f, (str, os.PathLike)) else f)

    def merge(self, first, *others, **options):
        if not all(_model.is_known(each) for each in (first, *others)):
            return _model.derived(first, *others)
        merged = _wrap(first, None)
        merged.merge_with(*others)
        return merged

    unsafe_merge = merge

    def from_dotlist(self, dotlist):
        config = DictConfig({})
        for entry in dotlist:
            key, _, text = entry.partition("=")
            self.update(config, key, yaml.load(text) if _model.is_known(text) else text)
        return config

    def from_cli(self, args_list=None):
        return self.from_dotlist(sys.argv[1:] if args_list is None else args_list)

    def update(self, cfg, key, value=None, *, merge=True, **options):
        *steps, last = key.split(".")
        for step in steps:
            if step not in cfg:
                cfg[step] = {}
            cfg = cfg[step]
        if merge and _is(value, (dict, DictConfig)):
            cfg.merge_with({last: value})
        else:
            cfg[last] = value

    def select(self, cfg, key, *, default=None, **options):
        return _select(cfg, "." + key, default) if _model.is_known(cfg) else cfg

    def to_container(self, cfg, *, resolve=False, **options):
        return _plain(cfg, resolve)

    def to_yaml(self, cfg, *, resolve=False, **options):
        return yaml.dump(_plain(cfg, resolve))

    def resolve(self, cfg):
        cfg.update(_plain(cfg, True))

    def register_new_resolver(self, name, resolver, **options):
        _resolvers[name] = resolver

    register_resolver = register_new_resolver

    def has_resolver(self, name):
        return name in _resolvers

    def is_dict(self, value):
        return isinstance(value, DictConfig)

    is_config = is_dict

    def set_struct(self, conf, value):
        pass

    set_readonly = set_struct


OmegaConf = _OmegaConf()


class initialize:
    """Hydra looks for the directory from the calling file, as python-dotenv does for its own."""

    def __init__(self, config_path=None, *arguments, config_dir=None, **options):
        _directories.append(config_dir or dotenv.find_dotenv(config_path or "."))

    def __enter__(self):
        pass

    def __exit__(self, *error):
        _directories.pop()
        return False


def compose(config_name=None, overrides=None, **options):
    if not _directories or config_name is None:
        return _model.unknown("where Hydra finds its configuration isn't known", doubtful=True)
    return _compose(_directories[-1], config_name, overrides or ())


def _compose(directory, name, overrides):
    pairs = [entry.lstrip("+").partition("=") for entry in overrides]
    choices = {key: text for key, _, text in pairs if _model.is_true(os.path.isdir(os.path.join(directory, key)))}
    config = DictConfig({})
    if not _include(config, directory, "", name, choices):
        return _model.unknown("Hydra's list of defaults isn't followed here", doubtful=True)
    config.merge_with(
        OmegaConf.from_dotlist(
            [each.lstrip("+") for each in overrides if each.lstrip("+").partition("=")[0] not in choices]
        )
    )
    return config


def _include(config, directory, group, name, choices):
    """Merges a file and its defaults in. False if it uses more than groups and plain names."""
    text = _model.read_file(os.path.join(directory, group, name if name.endswith(".yaml") else f"{name}.yaml"))
    if not _is(text, str) or "@package" in text.replace("@package _global_", ""):
        return False
    content = yaml.load(text) or {}
    defaults = content.pop("defaults", [])
    added = [] if group else [{key: None} for key in choices if not any(_is(d, dict) and key in d for d in defaults)]
    for entry in [*defaults, *([] if "_self_" in defaults else ["_self_"]), *added]:
        if entry == "_self_":
            for step in [] if "@package _global_" in text else reversed(group.split("/") if group else []):
                content = {step: content}
            config.merge_with(content)
        elif isinstance(entry, str):
            if not _include(config, directory, group, entry, choices):
                return False
        else:
            for key, option in entry.items():
                inner = f"{group}/{key}" if group else key
                option = choices.get(inner, option)
                if option is not None and "hydra/" not in key:
                    if not _is(option, str) or not _include(config, directory, inner, option, choices):
                        return False
    return True


def main(config_path=None, config_name=None, **options):
    directory = dotenv.find_dotenv(config_path or ".")

    def decorator(function):
        def run(config=None):
            return function(_compose(directory, config_name or "", sys.argv[1:]) if config is None else config)

        run.__wrapped__ = function
        return run

    return decorator
