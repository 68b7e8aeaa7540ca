"""Composes small projects from independent choices. A recipe is a dict of choices, and always gives the same files."""

from dataclasses import dataclass

from hypothesis import strategies as st

from tests.oracle.choices import carriers, clients, flags, routes, stubs, suites
from tests.oracle.source import assemble, fill, function

_FLAGS = ("UNIT_TEST_MODE", "NOTES_TEST_MODE")
_LAYOUTS = ("flat", "src", "importlib")
_TEST_FILES = ("tests/test_a.py", "tests/test_b.py", "tests/unit/test_c.py")
_STUBBED = ("chromadb", "json5")
_GUARD_FILES = ("tests/m/test_contract.py", "tests/test_smoke.py")


@dataclass(frozen=True)
class Generated:
    files: dict
    flag: str = _FLAGS[0]
    word: str = "true"


def _client_menu(decides):
    """A tuple offers one choice. A list offers a number of records: the least, the most, and their own menu."""
    test_values, production_values, _ = flags.VALUES[decides]
    test = {
        "shape": tuple(suites.TESTS),
        "call": ("service", "service", *suites.CALLS),
        "file": _TEST_FILES[:1] * 4 + _TEST_FILES,
    }
    return {
        "family": (decides,),
        "flag": _FLAGS[:1] * 3 + _FLAGS,
        "layout": _LAYOUTS,
        "read": tuple(flags.READS),
        "time": tuple(flags.TIMES),
        "pick": tuple(flags.PICKS),
        "test value": tuple(test_values),
        "production value": tuple(production_values),
        "carriers": [0, 2, {"kind": tuple(carriers.CARRIERS)}],
        "import": tuple(clients.IMPORTS),
        "build": tuple(clients.BUILDS[decides]),
        "holder": tuple(clients.HOLDERS),
        "access": tuple(routes.ACCESS),
        "routes": [0, 2, {"kind": tuple(routes.ROUTES)}],
        "setups": [0, 2, {"kind": tuple(suites.SETUPS)}],
        "tests import": ("at the top", "late"),
        "tests": [1, 3, test],
    }


MENUS = {
    **{decides: _client_menu(decides) for decides in flags.VALUES},
    "stubs": {
        "family": ("stubs",),
        "module": _STUBBED,
        "stubs": [1, 2, {"object": tuple(stubs.OBJECTS), "write": tuple(stubs.WRITES), "place": tuple(stubs.PLACES)}],
        "guards": [1, 2, {"kind": tuple(stubs.GUARDS)}],
    },
}


def _strategy(menu):
    def of(offer):
        if isinstance(offer, tuple):
            return st.sampled_from(offer)
        least, most, inner = offer
        # Short lists are likelier: every further test multiplies the orders to run.
        sizes = st.sampled_from([least, least + 1, *range(least, most + 1)])
        return sizes.flatmap(lambda size: st.lists(_strategy(inner), min_size=size, max_size=size))

    return st.fixed_dictionaries({key: of(offer) for key, offer in menu.items()})


def recipes():
    families = ("database", "database", "database", "tenant", "path", "path", "backend", "stubs", "stubs")
    return st.sampled_from(families).flatmap(lambda family: _strategy(MENUS[family]))


def plainest(menu):
    return {
        key: offer[0] if isinstance(offer, tuple) else [plainest(offer[2])] * offer[0] for key, offer in menu.items()
    }


def simpler(recipe, menu=None):
    """The recipes that differ by one dropped record, or by one choice made the plainest."""
    for key, offer in (menu or MENUS[recipe["family"]]).items():
        chosen = recipe[key]
        if isinstance(offer, tuple):
            yield from [{**recipe, key: offer[0]}] if chosen != offer[0] else []
            continue
        for index, record in enumerate(chosen):
            replacements = [[]] * (len(chosen) > offer[0]) + [[each] for each in simpler(record, offer[2])]
            yield from ({**recipe, key: chosen[:index] + each + chosen[index + 1 :]} for each in replacements)


def unusual_choices(recipe, menu=None):
    """Names a recipe by what sets it apart from the plainest."""
    for key, offer in (menu or MENUS[recipe["family"]]).items():
        if isinstance(offer, list):
            for record in recipe[key]:
                if details := [each.partition("=")[2] for each in unusual_choices(record, offer[2])]:
                    yield f"{key}={'+'.join(details)}"
        elif recipe[key] != offer[0]:
            yield f"{key}={recipe[key]}"


def generate(recipe):
    return _stub_project(recipe) if recipe["family"] == "stubs" else _client_project(recipe)


def _client_project(recipe):
    decides, flag = recipe["family"], recipe["flag"]
    words = {
        "flag": flag,
        "field": flag.lower(),
        "word": flags.READS[recipe["read"]][1],
        "name": clients.BUILDS[decides][recipe["build"]][0],
        "leak": flags.VALUES[decides][2],
        "safe": suites.SAFE_VALUES[decides],
    }
    package = "src/app" if recipe["layout"] == "src" else "app"
    parts = [
        ("pyproject.toml", "[tool.chroma-lint]" + (f'\nflags = ["{flag}"]' if flag != _FLAGS[0] else "")),
        ("pytest.ini", "pythonpath = . src" if recipe["layout"] == "src" else "pythonpath = ."),
        ("pytest.ini", "addopts = --import-mode=importlib" if recipe["layout"] == "importlib" else ""),
        ("main.py", "from app import service, store\n\n" + function("main()", "store.get_client()\nservice.handle()")),
        *((f"{package}/{name}.py", text) for name, text in _application(recipe)),
        *_suite(recipe),
    ]
    return Generated(assemble((path, fill(text, **words)) for path, text in parts), flag, words["word"])


def _application(recipe):
    yield "__init__", ""
    kept, question = flags.TIMES[recipe["time"]]
    yield "mode", function("read()", flags.READS[recipe["read"]][0])
    yield "mode", kept

    test_values, production_values, _ = flags.VALUES[recipe["family"]]
    pick = fill(flags.PICKS[recipe["pick"]], on=question, test=test_values[recipe["test value"]])
    yield "config", "from app import mode"
    yield "config", function("pick()", fill(pick, production=production_values[recipe["production value"]]))
    value = "pick()"
    for number, carrier in enumerate(recipe["carriers"]):
        yield "config", function(f"carry_{number}(value)", carriers.CARRIERS[carrier["kind"]])
        value = f"carry_{number}({value})"
    yield "config", function("resolve()", f"return {value}")

    at_the_top, in_function, constructor = clients.IMPORTS[recipe["import"]]
    if "vendor" in at_the_top:
        yield "vendor", "from chromadb import $name"
    build = fill(clients.BUILDS[recipe["family"]][recipe["build"]][1], new=constructor)
    yield "store", f"{at_the_top}\nfrom app.config import resolve".strip()
    yield "store", function("build(value)", f"{in_function}\n{build}")
    yield "store", function("connect(value=None)", "return build(value or resolve())")
    yield "store", clients.HOLDERS[recipe["holder"]]

    access, callee = routes.ACCESS[recipe["access"]]
    yield "service", f"from app import mode\n{access}"
    for number, route in enumerate(recipe["routes"]):
        yield "service", function(f"route_{number}()", fill(routes.ROUTES[route["kind"]], next=callee))
        callee = f"route_{number}"
    yield "service", function("handle()", f"{callee}()")


def _suite(recipe):
    for number, setup in enumerate(recipe["setups"]):
        for path, text in suites.SETUPS[setup["kind"]].items():
            yield path, fill(text, fixture=f"prepared_{number}")
    imported = set()
    for number, test in enumerate(recipe["tests"]):
        shape, call = suites.TESTS[test["shape"]], suites.CALLS[test["call"]]
        # Some shapes name a module before they call, and so need it at the top.
        if recipe["tests import"] == "late" and not any(
            use in shape for use in ("(store", "=store", " store", "(mode")
        ):
            call = f"from app import {'service' if 'service' in call else 'store'}\n{call}"
        elif test["file"] not in imported:
            imported.add(test["file"])
            yield test["file"], "from app import mode, service, store"
        yield test["file"], fill(shape, call=call, test=f"test_{number}", number=str(number))


def _stub_project(recipe):
    parts = [("pyproject.toml", '[project]\nname = "notes"\ndependencies = ["$module"]\n\n[tool.chroma-lint]')]
    parts.append(("pytest.ini", "pythonpath = ."))
    for number, stub in enumerate(recipe["stubs"]):
        path, text, others = stubs.PLACES[stub["place"]]
        body, write = stubs.OBJECTS[stub["object"]], stubs.WRITES[stub["write"]]
        if "\n" not in body:
            write = fill(write, stub=body.removeprefix("return "))
        elif "$stub" in write:
            parts.append((path, function(f"make_{number}()", body)))
            write = fill(write, stub=f"make_{number}()")
        parts += [(path, fill(text, write=write, fixture=f"stubbed_{number}")), *others.items()]
        if stub["write"] == "stand-in":
            parts.append(("tests/stubs/$module/__init__.py", "class Fake:\n    pass"))
    parts += [(path, stubs.GUARDS[guard["kind"]]) for path, guard in zip(_GUARD_FILES, recipe["guards"], strict=False)]
    module = recipe["module"]
    return Generated(assemble((fill(path, module=module), fill(text, module=module)) for path, text in parts))
