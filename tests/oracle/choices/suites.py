"""What the suite sets up, and what each test does."""

_SET = 'os.environ["$flag"] = "$word"'
_AUTOUSE = "@pytest.fixture(autouse=True)\ndef $fixture"
_CONFTEST = "tests/conftest.py"

SETUPS = {
    # Text to add to files. For pytest.ini it is the lines of the `[pytest]` section.
    "nothing": {},
    "conftest": {_CONFTEST: _SET},
    "root-conftest": {"conftest.py": 'os.environ.update($flag="$word")'},
    "setdefault": {_CONFTEST: 'os.environ.setdefault("$flag", "$word")'},
    "putenv": {_CONFTEST: 'os.putenv("$flag", "$word")'},
    "after-import": {_CONFTEST: f"import app.service\n{_SET}"},
    "imports-only": {_CONFTEST: "import app.service"},
    "wrong-word": {_CONFTEST: 'os.environ["$flag"] = "0"'},
    "removed": {_CONFTEST: 'os.environ.pop("$flag", None)'},
    "configure": {_CONFTEST: f"def pytest_configure(config):\n    {_SET}"},
    "session-start": {"conftest.py": f"def pytest_sessionstart(session):\n    {_SET}"},
    "after-collection": {_CONFTEST: f"def pytest_collection_modifyitems(items):\n    {_SET}"},
    "runtest-setup": {_CONFTEST: f"def pytest_runtest_setup(item):\n    {_SET}"},
    "autouse": {_CONFTEST: f'{_AUTOUSE}(monkeypatch):\n    monkeypatch.setenv("$flag", "$word")'},
    "autouse-removes": {_CONFTEST: f'{_AUTOUSE}(monkeypatch):\n    monkeypatch.delenv("$flag", raising=False)'},
    "autouse-ends-early": {
        _CONFTEST: f'{_AUTOUSE}():\n    with mock.patch.dict(os.environ, $flag="$word"):\n        return None'
    },
    "session-fixture": {
        _CONFTEST: '@pytest.fixture(scope="session", autouse=True)\ndef $fixture():\n'
        '    with mock.patch.dict("os.environ", {"$flag": "$word"}):\n        yield'
    },
    "unrequested-fixture": {_CONFTEST: f"@pytest.fixture\ndef $fixture():\n    {_SET}"},
    "usefixtures-option": {
        _CONFTEST: f"@pytest.fixture\ndef in_test():\n    {_SET}",
        "pytest.ini": "usefixtures = in_test",
    },
    "overridden-fixture": {
        "conftest.py": f"{_AUTOUSE}():\n    {_SET}",
        _CONFTEST: "@pytest.fixture\ndef $fixture():\n    pass",
    },
    "sibling-fixture": {"tests/other/conftest.py": f"{_AUTOUSE}():\n    {_SET}"},
    "package-init": {"tests/__init__.py": _SET},
    "test-module": {"tests/test_a.py": _SET},
    "helper": {
        "flags_for_tests.py": f"def enable():\n    {_SET}",
        _CONFTEST: "import flags_for_tests\nflags_for_tests.enable()",
    },
    "plugin-option": {"tests/support/early.py": _SET, "pytest.ini": "addopts = -p tests.support.early"},
    "plugin-list": {"tests/support/listed.py": _SET, "conftest.py": 'pytest_plugins = ["tests.support.listed"]'},
    "pytest-env": {"pytest.ini": "env = $flag=$word"},
    "pytest-env-default": {"pytest.ini": "env = D:$flag=$word"},
    "dotenv": {".env.test": "$flag=$word", _CONFTEST: 'dotenv.load_dotenv(".env.test")'},
    "dotenv-unread": {".env.test": "$flag=$word"},
    "makefile": {"Makefile": "test:\n\t$flag=$word pytest"},
    "raises": {_CONFTEST: 'if not os.getenv("$flag"):\n    raise RuntimeError("refusing to run")'},
    "exits": {
        _CONFTEST: "def pytest_configure(config):\n"
        '    if "$flag" not in os.environ:\n        pytest.exit("refusing to run")'
    },
    "asserts": {_CONFTEST: f'{_AUTOUSE}():\n    assert os.getenv("$flag"), "refusing to run"'},
    "warns": {_CONFTEST: 'if not os.getenv("$flag"):\n    print("the flag is off")'},
    "redirects": {_CONFTEST: 'os.environ["APP_TARGET"] = $safe'},
    "mocks-constructor": {_CONFTEST: f'{_AUTOUSE}():\n    with mock.patch("chromadb.$name"):\n        yield'},
    "mocks-build": {_CONFTEST: f'{_AUTOUSE}(mocker):\n    mocker.patch("app.store.build")'},
    "mocks-for-good": {_CONFTEST: 'mock.patch("chromadb.$name").start()'},
    "stubs-chromadb": {
        _CONFTEST: 'for name in ("chromadb", "chromadb.config"):\n    sys.modules[name] = mock.MagicMock()'
    },
}

CALLS = {
    "service": "service.handle()",
    "store": "store.get_client()",
    "connect": "store.connect()",
    "injected": "store.connect($safe)",
    "twice": "service.handle(); service.handle()",
    "nothing": "assert service.handle",
}

_TEST = "def $test():\n"
_PATCHING = "def $test(monkeypatch):\n"
_CASE = "class Test$number(unittest.TestCase):\n"

TESTS = {
    # `$call` is one line.
    "plain": _TEST + "    $call",
    "method": "class Test$number:\n    def $test(self):\n        $call",
    "inherited": (
        "class Checks$number:\n    def $test(self):\n        $call\n\nclass Test$number(Checks$number):\n    pass"
    ),
    "uncollected": "def check_$number():\n    $call\n\n" + _TEST + "    pass",
    "setenv": _PATCHING + '    monkeypatch.setenv("$flag", "$word")\n    $call',
    "setenv-after": _PATCHING + '    $call\n    monkeypatch.setenv("$flag", "$word")',
    "setenv-undone": _PATCHING + '    monkeypatch.setenv("$flag", "$word")\n    monkeypatch.undo()\n    $call',
    "delenv": _PATCHING + '    monkeypatch.delenv("$flag", raising=False)\n    $call',
    "delenv-for-a-while": _PATCHING
    + '    with monkeypatch.context() as patches:\n        patches.delenv("$flag", raising=False)\n    $call',
    "sets-for-good": _TEST + f"    {_SET}\n    $call",
    "removes-for-good": _TEST + '    $call\n    os.environ.pop("$flag", None)',
    "restores": _TEST
    + '    saved = dict(os.environ)\n    os.environ.pop("$flag", None)\n    os.environ.update(saved)\n    $call',
    "patch-dict": '@mock.patch.dict(os.environ, {"$flag": "$word"})\n' + _TEST + "    $call",
    "cleared": _TEST + "    with mock.patch.dict(os.environ, clear=True):\n        $call",
    "redirected": _PATCHING + '    monkeypatch.setenv("APP_TARGET", $safe)\n    $call',
    "reloads": _PATCHING + '    monkeypatch.setenv("$flag", "$word")\n    importlib.reload(mode)\n    $call',
    "mocks-constructor": _TEST + '    with mock.patch("chromadb.$name"):\n        $call',
    "mock-has-ended": _TEST + '    with mock.patch("app.store.build"):\n        pass\n    $call',
    "mock-decorator": '@mock.patch("app.store.build")\ndef $test(build):\n    $call',
    "mock-class": (
        '@mock.patch("app.store.connect", mock.Mock())\nclass Test$number:\n    def $test(self):\n        $call'
    ),
    "mock-object": _TEST + '    with mock.patch.object(store, "get_client"):\n        $call',
    "mock-multiple": _TEST + '    with mock.patch.multiple("app.store", build=mock.DEFAULT):\n        $call',
    "mock-never-started": _TEST + '    mock.patch("app.store.build")\n    $call',
    "mock-never-stopped": _TEST + '    mock.patch("app.store.build").start()\n    $call',
    "spy": _TEST + '    with mock.patch.object(store, "build", wraps=store.build):\n        $call',
    "side-effect": _TEST + '    with mock.patch("app.store.build", side_effect=store.build):\n        $call',
    "mocker": 'def $test(mocker):\n    mocker.patch("app.store.resolve", return_value=$safe)\n    $call',
    "setattr": _PATCHING + '    monkeypatch.setattr(store, "resolve", lambda: $safe)\n    $call',
    "setattr-at-the-source": _PATCHING + '    monkeypatch.setattr("app.config.resolve", lambda: $safe)\n    $call',
    "setattr-flag": _PATCHING + '    monkeypatch.setattr(mode, "read", lambda: True)\n    $call',
    "assigns": _TEST + "    store.resolve = lambda: $safe\n    $call",
    "fixture": "@pytest.fixture\ndef used_$number():\n    $call\n\ndef $test(used_$number):\n    pass",
    "fixture-teardown": (
        "@pytest.fixture\ndef used_$number():\n    yield\n    $call\n\n"
        'def $test(used_$number, monkeypatch):\n    monkeypatch.setenv("$flag", "$word")'
    ),
    "fixture-order": (
        '@pytest.fixture(scope="module")\ndef used_$number():\n    $call\n\n@pytest.fixture\n'
        'def on_$number(monkeypatch):\n    monkeypatch.setenv("$flag", "$word")\n'
        "\ndef $test(on_$number, used_$number):\n    pass"
    ),
    "fixture-marked": (
        '@pytest.fixture\ndef on_$number(monkeypatch):\n    monkeypatch.setenv("$flag", "$word")\n\n'
        '@pytest.mark.usefixtures("on_$number")\n' + _TEST + "    $call"
    ),
    "fixture-by-name": (
        "@pytest.fixture\ndef used_$number():\n    $call\n\n"
        'def $test(request):\n    request.getfixturevalue("used_$number")'
    ),
    "finalizer": "def $test(request):\n    def finish():\n        $call\n    request.addfinalizer(finish)",
    "parametrized": (
        '@pytest.mark.parametrize("word", ["$word", ""])\ndef $test(monkeypatch, word):\n'
        '    monkeypatch.setenv("$flag", word)\n    $call'
    ),
    "setup-method": (
        f"class Test$number:\n    def setup_method(self):\n        {_SET}\n\n    def $test(self):\n        $call"
    ),
    "set-up": _CASE
    + '    def setUp(self):\n        patcher = mock.patch("app.store.build")\n        patcher.start()\n'
    + "        self.addCleanup(patcher.stop)\n\n    def $test(self):\n        $call",
    "set-up-class": _CASE
    + "    @classmethod\n    def setUpClass(cls):\n        $call\n\n    def $test(self):\n        pass",
    "tear-down": _CASE + "    def tearDown(self):\n        $call\n\n    def $test(self):\n        pass",
    "at-collection": "$call\n\n" + _TEST + "    pass",
}

SAFE_VALUES = {"database": '"test_own"', "tenant": '"test_own"', "path": "tempfile.mkdtemp()", "backend": '"memory"'}
