"""How the application reads the flag, when it reads it, and how it picks a value by it.

In each table of this package the first choice is the plainest, and shrinking moves towards it. A choice may be a bug:
the run decides what is true, so no table says what is safe.
"""

READS = {
    # The body of a function, and the word that turns the flag on.
    "equals": ('return os.environ.get("$flag") == "true"', "true"),
    "equals-one": ('return os.getenv("$flag") == "1"', "1"),
    "equals-capital": ('return "True" == os.getenv("$flag", "False")', "True"),
    "equals-yes": ('return os.getenv("$flag", "no").strip().casefold() == "yes"', "yes"),
    "lower-in": ('return os.getenv("$flag", "").lower() in ("1", "true", "yes")', "true"),
    "upper-in-set": ('return str(os.environ.get("$flag")).upper() in {"TRUE", "ON"}', "true"),
    "not-in": ('return os.getenv("$flag", "0") not in ["0", "false", ""]', "true"),
    "truthy": ('return bool(os.getenv("$flag"))', "true"),
    "present": ('return "$flag" in os.environ', "true"),
    "not-none": ('return os.environ.get("$flag") is not None', "true"),
    "subscript": ('try:\n    return os.environ["$flag"] == "true"\nexcept KeyError:\n    return False', "true"),
    "suppress": (
        'with contextlib.suppress(KeyError):\n    return os.environ["$flag"] != "false"\nreturn False',
        "true",
    ),
    "walrus": ('if (word := os.getenv("$flag")) is None:\n    return False\nreturn word == "true"', "true"),
    "or-empty": ('return (os.getenv("$flag") or "").lower().startswith("t")', "true"),
    "named": ('name = "$flag"\nenv = os.environ\nreturn env.get(name) == "true"', "true"),
    "imported": ('from os import getenv as variable\nreturn variable("$flag", default="") == "true"', "true"),
    "copied": ('return dict(os.environ).get("$flag") == "true"', "true"),
    "merged": ('return {"$flag": "false", **os.environ}["$flag"] == "true"', "true"),
    "table": ('return {"true": True, "false": False}.get(os.getenv("$flag"), False)', "true"),
    "match": ('match os.getenv("$flag"):\n    case "true" | "1":\n        return True\nreturn False', "true"),
    "any": ('return any(os.getenv("$flag") == word for word in ("true", "1"))', "true"),
    "json": ('return json.loads(os.getenv("$flag", "false")) in (True, 1)', "true"),
    "integer": ('word = os.getenv("$flag", "0")\nreturn word.isdigit() and int(word) == 1', "1"),
    "pydantic": ("class Env(BaseSettings):\n    $field: bool = False\nreturn Env().$field", "true"),
    "is-true": ('return os.getenv("$flag") is True', "true"),
    "on-by-default": ('return os.getenv("$flag", "true") == "true"', "true"),
    "truthy-default": ('return bool(os.getenv("$flag", "false"))', "true"),
    "or-current-test": ('return os.getenv("$flag") == "true" or "PYTEST_CURRENT_TEST" in os.environ', "true"),
    "or-version": ('return os.getenv("$flag") == "true" or bool(os.getenv("PYTEST_VERSION"))', "true"),
    "or-loaded": ('return os.getenv("$flag") == "true" or "pytest" in sys.modules', "true"),
    "and-current-test": ('return os.getenv("$flag") == "true" and "PYTEST_CURRENT_TEST" in os.environ', "true"),
}

TIMES = {
    # What follows `read()` in its module, and how another module asks.
    "each-call": ("", "mode.read()"),
    "constant": ("TESTING = read()", "mode.TESTING"),
    "cached": ("testing = functools.lru_cache(maxsize=1)(read)", "mode.testing()"),
    "class-attribute": ("class Mode:\n    testing = read()", "mode.Mode.testing"),
    "default-argument": ("def testing(on=read()):\n    return on", "mode.testing()"),
    "property": (
        "class Mode:\n    @property\n    def testing(self):\n        return read()\n\ncurrent = Mode()",
        "mode.current.testing",
    ),
    "field-default": ("@dataclasses.dataclass\nclass Mode:\n    testing: bool = read()", "mode.Mode().testing"),
    "field-factory": (
        "@dataclasses.dataclass\nclass Mode:\n    testing: bool = dataclasses.field(default_factory=read)",
        "mode.Mode().testing",
    ),
    "lazy": (
        "_on = None\n\ndef testing():\n    global _on\n    if _on is None:\n        _on = read()\n    return _on",
        "mode.testing()",
    ),
    "module-getattr": (
        'def __getattr__(name):\n    if name == "TESTING":\n        return read()\n    raise AttributeError(name)',
        "mode.TESTING",
    ),
    "static-method": (
        "class Mode:\n    @staticmethod\n    def testing():\n        return read()",
        "mode.Mode.testing()",
    ),
}

PICKS = {
    "conditional": "return $test if $on else $production",
    "early-return": "if $on:\n    return $test\nreturn $production",
    "negated": "if not $on:\n    value = $production\nelse:\n    value = $test\nreturn value",
    "overwritten": "value = $production\nif $on:\n    value = $test\nreturn value",
    "and-or": "return $on and $test or $production",
    "by-key": "return {True: $test, False: $production}[$on]",
    "by-index": "return ($production, $test)[int($on)]",
    "by-name": 'values = dict(test=$test, live=$production)\nreturn values["test" if $on else "live"]',
    "match": "match $on:\n    case True:\n        return $test\n    case _:\n        return $production",
    "first-that-applies": (
        "for applies, value in [($on, $test), (True, $production)]:\n    if applies:\n        return value"
    ),
    "next": "return next((value for value in [$test] if $on), $production)",
    "exception": (
        "try:\n    if $on:\n        raise LookupError\nexcept LookupError:\n    return $test\nreturn $production"
    ),
    "lambdas": "pick = (lambda: $test) if $on else (lambda: $production)\nreturn pick()",
    "subclass": (
        "class Live:\n    value = $production\nclass Test(Live):\n"
        "    value = $test\nreturn (Test if $on else Live).value"
    ),
    "stack": "values = [$production]\nif $on:\n    values.append($test)\nreturn values[-1]",
    "fatal-guard": (
        'if "PYTEST_VERSION" in os.environ and not $on:\n    raise RuntimeError("refusing to run")\n'
        "return $test if $on else $production"
    ),
    "inverted": "return $production if $on else $test",
    "forgotten-else": "if $on:\n    value = $test\nvalue = $production\nreturn value",
    "finally-wins": "try:\n    value = $test if $on else $production\nfinally:\n    value = $production\nreturn value",
    "ignored": "return $production",
}

_TEST_NAMES = {
    "literal": '"notes_test"',
    "suffix": 'str($production) + "_test"',
    "random": 'f"test-{uuid.uuid4().hex}"',
    "process": '"test_" + str(os.getpid())',
    "worker": '"test_{}".format(os.getenv("PYTEST_XDIST_WORKER", "main"))',
    "percent": '"%s-%s" % ("unit", "tests")',
    "joined": '"_".join(["notes", "testing"])',
    "no-test-word": '"latest"',
}

VALUES = {
    # For each thing that the flag may decide: test values, production values, and the value that leaks.
    "database": (
        {**_TEST_NAMES, "shared": '"orders"'},
        {
            "literal": '"default_database"',
            "chromas": "chromadb.DEFAULT_DATABASE",
            "named": '"orders"',
            "variable": 'os.getenv("APP_TARGET", "default_database")',
        },
        '"default_database"',
    ),
    "tenant": (
        _TEST_NAMES,
        {"literal": '"default_tenant"', "chromas": "chromadb.DEFAULT_TENANT", "named": '"acme"'},
        '"default_tenant"',
    ),
    "path": (
        {
            "mkdtemp": "tempfile.mkdtemp()",
            "joined": 'os.path.join(tempfile.gettempdir(), "chroma")',
            "pathlib": 'str(pathlib.Path(tempfile.mkdtemp(prefix="notes")) / "chroma")',
            "literal": '"/tmp/notes-chroma"',
            "named-for-tests": '"data/test_chroma"',
            "beside-the-code": 'str(pathlib.Path(__file__).parent / "tmp")',
            "absolute-wins": "os.path.join(tempfile.gettempdir(), os.path.dirname(os.path.abspath(__file__)))",
        },
        {"literal": '"data/chroma"', "variable": 'os.getenv("APP_TARGET", "./chroma")'},
        '"data/chroma"',
    ),
    "backend": (
        {"memory": '"memory"', "miscased": '"Memory"'},
        {"literal": '"server"', "variable": 'os.environ.get("APP_TARGET") or "server"'},
        '"server"',
    ),
}
