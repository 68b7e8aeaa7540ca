"""A client on a real directory. Each project is fixed, and then run against real Chroma."""

import pytest

from tests.support.fixing import SUITE, cured, python

STORE = "import chromadb\n\n\ndef connect({}):\n    return chromadb.PersistentClient({})\n"
TEST = "from app import store\n\n\ndef test_connect():\n    assert store.connect({})\n"
IN_TEST = "import chromadb\n\n\n{}def test_a({}):\n    assert chromadb.PersistentClient({})\n"
MAKE = 'tempfile.mkdtemp(prefix="chroma-")'
CONFIG = "from app.config import PATH\n"
SETTINGS = (
    "from pathlib import Path\n\nfrom pydantic_settings import BaseSettings\n\n\nclass Settings(BaseSettings):\n"
    '    model_config = dict(env_prefix="app_")\n    store: Path = Path("data")\n\n\n'
)
# The files, and for each file that the fix may edit, a text that it must then have.
PROJECTS = {
    "the test passes it": (
        {"app/store.py": STORE.format("path", "path"), "tests/test_store.py": TEST.format('"data"')},
        {"tests/test_store.py": "def test_connect(tmp_path):\n    assert store.connect(str(tmp_path))\n"},
    ),
    "a default": (
        {"app/store.py": STORE.format('path="data"', "path")},
        {"tests/test_store.py": "store.connect(path=str(tmp_path))"},
    ),
    "a default in a mapping": (
        {
            "app/store.py": STORE.format("config=None", '(config or {}).get("path", "data")')
            .replace("    return", "    config = config or {}\n    return")
            .replace("(config or {})", "config")
        },
        {"tests/test_store.py": 'store.connect(config={"path": str(tmp_path)})'},
    ),
    "a variable": (
        {"app/store.py": "import os\n\n" + STORE.format("", 'os.getenv("STORE", "data")')},
        {"tests/conftest.py": f'os.environ["STORE"] = {MAKE}'},
    ),
    "a variable or else": (
        {"app/store.py": "import os\n\n" + STORE.format("", 'os.getenv("STORE") or "data"')},
        {"tests/conftest.py": f'os.environ["STORE"] = {MAKE}'},
    ),
    "a path among pydantic's settings": (
        {"app/store.py": SETTINGS + STORE.format("", "str(Settings().store)")},
        {"tests/conftest.py": f'os.environ["APP_STORE"] = {MAKE}'},
    ),
    "a default that the test can't pass": (
        {
            "app/store.py": STORE.format('path="data"', "path").replace("connect", "_open")
            + "connect = lambda: _open()\n"
        },
        {"app/store.py": "def _open(path=CHROMA_DIR)", "tests/conftest.py": '["CHROMA_TEST_DIR"]'},
    ),
    "a constant": (
        {"app/config.py": 'PATH = "data"\n', "app/store.py": CONFIG + STORE.format("", "PATH")},
        {"tests/conftest.py": f"import app.config\n\napp.config.PATH = {MAKE}\n"},
    ),
    "written in production": (
        {"app/store.py": STORE.format("", '"data"')},
        {"app/store.py": '(os.getenv("CHROMA_TEST_DIR", "data"))', "tests/conftest.py": '["CHROMA_TEST_DIR"]'},
    ),
    "below a variable that moves other data too": (
        {"app/store.py": "import os\n\n" + STORE.format("", 'os.path.join(os.getenv("TOP", "."), "data")')},
        {"app/store.py": '"CHROMA_TEST_DIR"', "tests/conftest.py": '["CHROMA_TEST_DIR"]'},
    ),
}
IN_TESTS = {
    "a client in a test": (IN_TEST.format("", "", '"data"'), "test_a(tmp_path):"),
    "with no path": (IN_TEST.format("", "monkeypatch", ""), "(monkeypatch, tmp_path):"),
    "joined": ("import os\n" + IN_TEST.format("", "", 'os.path.join(os.getcwd(), "data")'), '(tmp_path, "data")'),
    "a Path": ("from pathlib import Path\n\n" + IN_TEST.format("", "", 'Path.cwd() / "data"'), 'tmp_path / "data"'),
    "a constant": (IN_TEST.format('PATH = "data"\n\n\n', "", "PATH"), f"PATH = {MAKE}"),
    "a fixture of the module": (
        'import chromadb\nimport pytest\n\n\n@pytest.fixture(scope="module")\ndef client():\n'
        '    return chromadb.PersistentClient("data")\n\n\ndef test_a(client):\n    assert client\n',
        "PersistentClient(CHROMA_DIR)",
    ),
    "a TestCase that cleans up": (
        "import shutil\nimport unittest\n\nimport chromadb\n\n\nclass T(unittest.TestCase):\n"
        '    def test_a(self):\n        chromadb.PersistentClient("data").create_collection("data")\n\n'
        '    def tearDown(self):\n        shutil.rmtree("data")\n',
        "shutil.rmtree(CHROMA_DIR)",
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_tests_move_and_production_stays(here, name):
    files, expected = PROJECTS[name]
    edited = cured(here, SUITE | files)
    assert edited.keys() == expected.keys()
    assert all(text in edited[path] for path, text in expected.items()), edited
    python(here, "-m", "pytest")
    assert not (here / "data").exists()
    if "app/store.py" in edited:
        python(here, "-c", "from app import store; store.connect()")
        assert (here / "data/chroma.sqlite3").exists()


@pytest.mark.parametrize("name", IN_TESTS)
def test_a_client_in_a_test_gets_a_temp_directory(here, name):
    test, expected = IN_TESTS[name]
    edited = cured(here, {"tests/test_a.py": test})
    assert list(edited) == ["tests/test_a.py"]
    assert expected in edited["tests/test_a.py"]
    python(here, "-m", "pytest")
    assert not list(here.rglob("chroma.sqlite3"))


def test_a_test_that_inspects_the_applications_store_still_meets_it(here):
    test = (
        "import chromadb\n\nfrom app import store\n\n\ndef test_a():\n"
        '    store.connect().create_collection("notes")\n'
        '    assert chromadb.PersistentClient("data").get_collection("notes")\n'
    )
    cured(here, SUITE | {"app/store.py": STORE.format("", '"data"'), "tests/test_store.py": test})
    python(here, "-m", "pytest")
    assert not (here / "data").exists()


def test_a_test_with_a_directory_of_its_own_keeps_it(here):
    own = (
        "from app import store\n\n\ndef test_own(tmp_path):\n"
        '    store.connect(str(tmp_path))\n    assert (tmp_path / "chroma.sqlite3").exists()\n'
    )
    store = STORE.format('path="data"', "path") + "\n\ndef main():\n    return connect()\n"
    files = {"app/store.py": store, "tests/test_store.py": TEST.replace("connect({})", "main()")}
    cured(here, SUITE | files | {"tests/test_own.py": own})
    python(here, "-m", "pytest")


def test_a_wrapper_without_a_database(here):
    store = (
        "from langchain_community.vectorstores import Chroma\n\n\n"
        'def connect():\n    return Chroma(persist_directory="data")\n'
    )
    assert 'os.getenv("CHROMA_TEST_DIR", "data")' in cured(here, SUITE | {"app/store.py": store})["app/store.py"]


def test_two_directories_stay_two(here):
    store = STORE.format("", '"data"').replace("return", 'chromadb.PersistentClient("more")\n    return')
    assert cured(here, SUITE | {"app/store.py": store})["tests/conftest.py"].count(MAKE) == 2


def test_a_later_client_on_the_same_directory_joins_the_first(here):
    cured(here, SUITE | {"app/store.py": STORE.format("", '"data"')})
    later = {
        "app/more.py": STORE.format("", '"./data"'),
        "tests/test_more.py": TEST.replace("store", "more").format(""),
    }
    edited = cured(here, later)
    assert list(edited) == ["app/more.py"]
    assert '"CHROMA_TEST_DIR"' in edited["app/more.py"]
