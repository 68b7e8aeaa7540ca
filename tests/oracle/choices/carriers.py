"""How a value travels. Each is the body of a function of `value`; `$leak` is the value that reaches production."""

CARRIERS = {
    "plain": "return value",
    "swap": "first, second = $leak, value\nfirst, second = second, first\nreturn first",
    "starred": "_, *rest = [$leak, $leak, value]\nreturn rest[-1]",
    "nested-dict": 'config = {"chroma": {"target": value}}\nreturn config["chroma"].get("target", $leak)',
    "dict-update": 'config = {"target": $leak}\nconfig.update(target=value)\nreturn config.pop("target")',
    "dict-union": 'return ({"target": $leak} | {"target": value})["target"]',
    "dict-setdefault": 'config = {"target": $leak}\nconfig.setdefault("target", value)\nreturn config["target"]',
    "dict-merge-order": 'return {"target": value, **{"target": $leak}}["target"]',
    "dict-alias": 'config = {"target": value}\nalias = config\nalias["target"] = $leak\nreturn config["target"]',
    "dict-copy": 'config = {"target": value}\nother = config.copy()\nother["target"] = $leak\nreturn config["target"]',
    "shallow-copy": 'a = {"db": [value]}\nb = copy.copy(a)\nb["db"][0] = $leak\nreturn a["db"][0]',
    "deep-copy": 'a = {"db": [value]}\nb = copy.deepcopy(a)\nb["db"][0] = $leak\nreturn a["db"][0]',
    "comprehension": 'return {k: v for k, v in zip(["old", "new"], [$leak, value]) if k != "old"}["new"]',
    "list-edits": "values = [$leak]\nvalues.insert(0, value)\nvalues.reverse()\nreturn values.pop()",
    "list-in-place": "values = alias = [$leak]\nalias += [value]\nreturn values[-1]",
    "slice": "return [$leak, value, $leak][1:][0]",
    "enumerate": "for index, each in enumerate([$leak, value]):\n    if index == 1:\n        break\nreturn each",
    "while": "queue = [$leak, value]\nwhile queue:\n    last = queue.pop(0)\nreturn last",
    "for-else": "for each in []:\n    break\nelse:\n    return value\nreturn $leak",
    "chain-map": 'return collections.ChainMap({"target": value}, {"target": $leak})["target"]',
    "default-dict": 'values = collections.defaultdict(list)\nvalues["a"].append(value)\nreturn values["a"][0]',
    "kwargs": "def inner(target=$leak, **_):\n    return target\nreturn inner(**dict(target=value, other=1))",
    "kwargs-misspelt": "def inner(target=$leak, **_):\n    return target\nreturn inner(targets=value)",
    "varargs": "def inner(first, /, *rest, last=$leak):\n    return rest[0]\nreturn inner(*($leak, value))",
    "closure": "def outer():\n    return lambda: value\nreturn outer()()",
    "nonlocal": "found = $leak\ndef keep():\n    nonlocal found\n    found = value\nkeep()\nreturn found",
    "nonlocal-forgotten": "found = $leak\ndef keep():\n    found = value\nkeep()\nreturn found",
    "late-binding": "getters = [lambda: each for each in (value, $leak)]\nreturn getters[0]()",
    "early-binding": "getters = [lambda each=each: each for each in (value, $leak)]\nreturn getters[0]()",
    "out-parameter": (
        'def fill(config):\n    config["target"] = value\nbox = {"target": $leak}\nfill(box)\nreturn box["target"]'
    ),
    "global": "global _carried\n_carried = value\nreturn (lambda: _carried)()",
    "partial": "return functools.partial(lambda a, b=$leak: b, b=value)($leak)",
    "reduce": "return functools.reduce(lambda _, each: each, [$leak, value])",
    "generator": "def values():\n    yield value\n    yield $leak\nreturn next(values())",
    "yield-from": "def values():\n    yield $leak\n    yield from [value]\nreturn list(values())[-1]",
    "coroutine": (
        "async def inner():\n    return value\nasync def outer():\n"
        "    return await inner()\nreturn asyncio.run(outer())"
    ),
    "future": "with ThreadPoolExecutor(1) as pool:\n    return pool.submit(lambda: value).result()",
    "context-manager": (
        "@contextlib.contextmanager\ndef given():\n    yield value\nwith given() as found:\n    return found"
    ),
    "context-variable": (
        'target = contextvars.ContextVar("target", default=$leak)\ntarget.set(value)\nreturn target.get()'
    ),
    "exception": "try:\n    raise ValueError(value)\nexcept ValueError as error:\n    return error.args[0]",
    "match-mapping": 'match {"target": value}:\n    case {"target": found}:\n        return found\nreturn $leak',
    "recursion": "def down(n):\n    return value if n == 0 else down(n - 1)\nreturn down(2)",
    "f-string": 'return f"{value}"',
    "concatenation": 'return "" + str(value) + ""',
    "format": 'return "{target}".format(target=value)',
    "environment": 'os.environ["APP_CARRIED"] = str(value)\nreturn os.getenv("APP_CARRIED", $leak)',
    "namespace": "return types.SimpleNamespace(target=value).target",
    "named-tuple": (
        'Config = collections.namedtuple("Config", "target")\nreturn Config($leak)._replace(target=value).target'
    ),
    "typed-tuple": (
        "class Config(typing.NamedTuple):\n    target: str = $leak\n(target,) = Config(value)\nreturn target"
    ),
    "dataclass": (
        "@dataclasses.dataclass(frozen=True)\nclass Config:\n    target: str = $leak\n"
        "return dataclasses.replace(Config(), target=value).target"
    ),
    "post-init": (
        "@dataclasses.dataclass\nclass Config:\n    target: str\n"
        "    def __post_init__(self):\n        self.target = $leak\nreturn Config(value).target"
    ),
    "attrs": "@attrs.define\nclass Config:\n    target: str = $leak\nreturn Config(value).target",
    "pydantic": "class Config(BaseModel):\n    target: typing.Any = $leak\nreturn Config(target=value).target",
    "setattr": (
        "class Config:\n    target = $leak\nconfig = Config()\n"
        'setattr(config, "target", value)\nreturn getattr(config, "target")'
    ),
    "other-instance": "class Config:\n    target = $leak\nConfig().target = value\nreturn Config().target",
    "class-attribute": (
        "class Config:\n    target = $leak\nconfig = Config()\nConfig.target = value\nreturn config.target"
    ),
    "vars": (
        "class Config:\n    target = $leak\nconfig = Config()\nvars(config).update(target=value)\nreturn config.target"
    ),
    "super": (
        "class Base:\n    def __init__(self, target=$leak):\n        self.target = target\n"
        "class Config(Base):\n    def __init__(self, target):\n"
        "        super().__init__(target)\nreturn Config(value).target"
    ),
    "super-drops-it": (
        "class Base:\n    def __init__(self, target=$leak):\n        self.target = target\n"
        "class Config(Base):\n    def __init__(self, target):\n        super().__init__()\nreturn Config(value).target"
    ),
    "diamond": (
        "class Base:\n    target = $leak\nclass Left(Base):\n    pass\nclass Right(Base):\n    target = value\n"
        "class Config(Left, Right):\n    pass\nreturn Config.target"
    ),
    "setter": (
        "class Config:\n    _target = $leak\n    @property\n    def target(self):\n        return self._target\n"
        "    @target.setter\n    def target(self, new):\n        self._target = new\n"
        "config = Config()\nconfig.target = value\nreturn config.target"
    ),
    "proxy": "class Config:\n    def __getattr__(self, name):\n        return value\nreturn Config().target",
    "subscriptable": 'class Config:\n    def __getitem__(self, key):\n        return value\nreturn Config()["target"]',
    "builder": (
        "class Config:\n    target = $leak\n    def using(self, target):\n"
        "        self.target = target\n        return self\n"
        "    @classmethod\n    def new(cls):\n        return cls()\nreturn Config.new().using(value).target"
    ),
}
