"""What a stub is made of, how and where it is installed, and the guards that it may defeat."""

OBJECTS = {
    # The body of a function that makes the stub.
    "magic-mock": "return mock.MagicMock()",
    "mock": "return mock.Mock()",
    "module": 'return types.ModuleType("$module")',
    "namespace": "return types.SimpleNamespace()",
    "versioned": 'stub = types.ModuleType("$module")\nstub.__version__ = "99.0"\nreturn stub',
    "with-spec": 'stub = mock.MagicMock()\nstub.__spec__ = ModuleSpec("$module", None)\nreturn stub',
    "from-spec": 'return importlib.util.module_from_spec(ModuleSpec("$module", None))',
    "instance": "class Fake:\n    pass\nreturn Fake()",
    "none": "return None",
}

WRITES = {
    "assignment": 'sys.modules["$module"] = $stub',
    "setdefault": 'sys.modules.setdefault("$module", $stub)',
    "update": 'sys.modules.update({"$module": $stub})',
    "update-keyword": "sys.modules.update($module=$stub)",
    "union": 'sys.modules |= {"$module": $stub}',
    "imported-table": 'from sys import modules as loaded\nloaded["$module"] = $stub',
    "loop": 'for name in ["torch", "$module"]:\n    sys.modules[name] = $stub',
    "split": 'for name in "torch $module".split():\n    if name not in sys.modules:\n        sys.modules[name] = $stub',
    "comprehension": 'sys.modules.update({name: $stub for name in ("$module", "torch")})',
    "from-keys": 'sys.modules.update(dict.fromkeys(["$module"], $stub))',
    "helper": 'def install(name):\n    sys.modules[name] = $stub\ninstall("$module")',
    "helper-uncalled": 'def install():\n    sys.modules["$module"] = $stub',
    "patch-started": 'mock.patch.dict(sys.modules, {"$module": $stub}).start()',
    "patch-ended": 'with mock.patch.dict("sys.modules", {"$module": $stub}):\n    pass',
    "monkeypatch": 'pytest.MonkeyPatch().setitem(sys.modules, "$module", $stub)',
    "removed": 'sys.modules["$module"] = $stub\ndel sys.modules["$module"]',
    "restored": (
        'saved = sys.modules.get("$module")\nsys.modules["$module"] = $stub\nif saved is None:\n'
        '    sys.modules.pop("$module")\nelse:\n    sys.modules["$module"] = saved'
    ),
    "if-missing": (
        'try:\n    importlib.import_module("$module")\nexcept ImportError:\n    sys.modules["$module"] = $stub'
    ),
    "opt-in": 'if os.getenv("STUB_HEAVY_PACKAGES"):\n    sys.modules["$module"] = $stub',
    "opt-out": 'if not os.getenv("USE_REAL_PACKAGES"):\n    sys.modules["$module"] = $stub',
    "other-name": 'sys.modules["${module}_utils"] = $stub',
    "copy-of-the-table": 'dict(sys.modules)["$module"] = $stub',
    "real-alias": 'sys.modules["torch"] = importlib.import_module("json")',
    "finder": (
        "class Finder:\n    def find_spec(self, name, path=None, target=None):\n"
        '        return ModuleSpec(name, self) if name == "$module" else None\n'
        "    def create_module(self, spec):\n        return None\n    def exec_module(self, module):\n        pass\n"
        "sys.meta_path.insert(0, Finder())"
    ),
    "stand-in": 'sys.path.insert(0, os.path.abspath("tests/stubs"))',
}

_CONFTEST = "tests/conftest.py"

PLACES = {
    # The file, its text, and other files.
    "conftest": (_CONFTEST, "$write", {}),
    "root-conftest": ("conftest.py", "$write", {}),
    "own-directory": ("tests/m/conftest.py", "$write", {}),
    "earlier-directory": ("tests/a/conftest.py", "$write", {}),
    "later-directory": ("tests/z/conftest.py", "$write", {}),
    "ignored-directory": ("tests/a/conftest.py", "$write", {"pytest.ini": "norecursedirs = a"}),
    "outside-testpaths": ("checks/conftest.py", "$write", {"pytest.ini": "testpaths = tests"}),
    "earlier-module": ("tests/a/test_early.py", "$write\n\ndef test_early():\n    pass", {}),
    "later-module": ("tests/z/test_late.py", "$write\n\ndef test_late():\n    pass", {}),
    "earlier-test": ("tests/a/test_first.py", "def test_first():\n    $write", {}),
    "later-test": ("tests/z/test_last.py", "def test_last():\n    $write", {}),
    "configure": (_CONFTEST, "def pytest_configure(config):\n    $write", {}),
    "session-start": (_CONFTEST, "def pytest_sessionstart(session):\n    $write", {}),
    "late-session-start": ("tests/a/conftest.py", "def pytest_sessionstart(session):\n    $write", {}),
    "autouse": (_CONFTEST, "@pytest.fixture(autouse=True)\ndef $fixture():\n    $write", {}),
    "autouse-elsewhere": ("tests/z/conftest.py", "@pytest.fixture(autouse=True)\ndef $fixture():\n    $write", {}),
    "unrequested-fixture": (_CONFTEST, "@pytest.fixture\ndef $fixture():\n    $write", {}),
    "contained-fixture": (
        "tests/a/test_contained.py",
        "@pytest.fixture\ndef stubbed():\n    with mock.patch.dict(sys.modules):\n        $write\n        yield\n\n"
        "def test_contained(stubbed):\n    pass",
        {},
    ),
    "plugin": ("tests/support/early.py", "$write", {"pytest.ini": "addopts = -p tests.support.early"}),
    "imported": ("tests/support/heavy.py", "$write", {_CONFTEST: "import tests.support.heavy"}),
    "never-imported": ("tests/support/unused.py", "$write", {}),
}

_USE = "def test_contract():\n    assert lib is not None"
_ASK = 'lib = pytest.importorskip("$module")'
_MISSING = 'importlib.util.find_spec("$module") is None'

GUARDS = {
    "module-level": f"{_ASK}\n\n{_USE}",
    "in-function": f"def test_contract():\n    {_ASK}\n    assert lib is not None",
    "in-fixture": (
        '@pytest.fixture\ndef lib():\n    return pytest.importorskip("$module")\n\ndef test_contract(lib):\n    pass'
    ),
    "in-setup": (
        "class TestContract:\n    def setup_method(self):\n"
        f"        {_ASK}\n\n    def test_contract(self):\n        pass"
    ),
    "imported": f'from pytest import importorskip\nNAME = "$module"\nlib = importorskip(modname=NAME)\n\n{_USE}',
    "min-version": f'lib = pytest.importorskip("$module", minversion="0.1")\n\n{_USE}',
    "detects-mocks": (
        f'{_ASK}\nif isinstance(lib, mock.Mock):\n    pytest.skip("stub", allow_module_level=True)\n\n{_USE}'
    ),
    "detects-no-file": (
        f'def test_contract():\n    {_ASK}\n    if getattr(lib, "__file__", None) is None:\n        pytest.skip("stub")'
    ),
    "evicts-first": f'def test_contract():\n    sys.modules.pop("$module", None)\n    {_ASK}',
    "find-spec-mark": f'@pytest.mark.skipif({_MISSING}, reason="missing")\ndef test_contract():\n    pass',
    "find-spec-in-function": f'def test_contract():\n    if {_MISSING}:\n        pytest.skip("missing")',
    "try-import": (
        "try:\n    import $module as lib\nexcept ImportError:\n    lib = None\n\n"
        f'pytestmark = pytest.mark.skipif(lib is None, reason="missing")\n\n{_USE}'
    ),
    "try-import-flag": (
        "try:\n    import $module\n    AVAILABLE = True\nexcept ImportError:\n    AVAILABLE = False\n\n"
        '@unittest.skipUnless(AVAILABLE, "missing")\nclass TestContract(unittest.TestCase):\n'
        "    def test_contract(self):\n        pass"
    ),
    "try-import-in-function": (
        "def test_contract():\n    try:\n        import $module\n"
        '    except ImportError:\n        pytest.skip("missing")'
    ),
}
