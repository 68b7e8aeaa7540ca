"""A test's own client in a new directory is proven even when no steps are left to run the test."""

import json

import pytest

from chroma_lint.proof import allowances
from tests.support.command import command, write

HEAD = "import os, tempfile\nimport chromadb, pytest\nimport settings\n"
OPEN = "    chromadb.PersistentClient(path=path)\n"
CONFTEST = """
import os, tempfile
import pytest, settings
@pytest.fixture
def scratch():
    made = tempfile.mkdtemp(prefix="x")
    yield os.path.join(made, "store")
@pytest.fixture
def configured(tmp_path):
    return settings.directory or tmp_path
"""
WORLD = "@pytest.fixture\ndef world(scratch):\n    return {'path': scratch, 'other': 'data'}\n"
NEW = [
    f"def test_a(tmp_path):\n    path = str(tmp_path / 'store')\n{OPEN}",
    f"def test_a(scratch):\n    path = scratch\n{OPEN}",
    f"def test_a():\n    with tempfile.TemporaryDirectory() as path:\n    {OPEN}",
    f"def _open(path):\n{OPEN}def test_a(scratch):\n    _open(scratch)\n",
    f"def test_a(tmp_path):\n    path = tmp_path.resolve().joinpath('store')\n{OPEN}",
    f"def _make(root, rows=1):\n    return root / 'store'\ndef test_a(tmp_path):\n    path = _make(tmp_path)\n{OPEN}",
    f"{WORLD}def test_a(world):\n    path = world['path']\n{OPEN}",
    f"def test_a(tmp_path):\n    path = tmp_path / 'link'\n    path.symlink_to(tmp_path / 'real')\n{OPEN}",
]
OTHERS = [
    f"def test_a(tmp_path):\n    path = tmp_path / 'link'\n    os.symlink('/srv/store', path)\n{OPEN}",
    f"def test_a(tmp_path):\n    path = tmp_path.joinpath('/srv')\n{OPEN}",
    f"def _make(root):\n    return settings.directory\ndef test_a(tmp_path):\n    path = _make(tmp_path)\n{OPEN}",
    f"def _open(path='data'):\n{OPEN}def test_a(scratch):\n    _open(scratch)\n    _open()\n",
    f"{WORLD}def test_a(world):\n    path = world['other']\n{OPEN}",
    f"{WORLD}def test_a(world):\n    settings.fill(world)\n    path = world['path']\n{OPEN}",
    f"{WORLD}def test_a(world):\n    world['path'] = 'data'\n    path = world['path']\n{OPEN}",
    f"def test_a(configured):\n    path = configured\n{OPEN}",
    f"def test_a(tmp_path):\n    path = tmp_path / '/srv/store'\n{OPEN}",
    f"def test_a(tmp_path):\n    path = tmp_path / settings.directory\n{OPEN}",
    f"def test_a(tmp_path):\n    path = tmp_path\n    for path in settings.more:\n        pass\n{OPEN}",
    f"def test_a(tmp_path):\n    global path\n    path = tmp_path\n    settings.change()\n{OPEN}",
    f"def test_a(scratch):\n    path = scratch\n{OPEN}def test_b():\n    test_a('data')\n",
    f"@pytest.mark.parametrize('scratch', ['data'])\ndef test_a(scratch):\n    path = scratch\n{OPEN}",
    f"@pytest.fixture\ndef tmp_path():\n    return 'data'\ndef test_a(tmp_path):\n    path = tmp_path\n{OPEN}",
    f"def _open(path):\n{OPEN}def test_a(scratch):\n    _open(scratch)\n    _open('data')\n",
    f"def _open(path):\n{OPEN}def test_a(scratch):\n    _open(scratch)\n    settings.each(_open)\n",
]


@pytest.mark.parametrize(
    ("source", "verdict"), [*((each, "proven") for each in NEW), *((each, "unproven") for each in OTHERS)]
)
def test_only_a_directory_that_no_shared_state_bears_on_counts(source, verdict, here, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_STEPS", -1)
    write(here, {"settings.py": "directory = None\n", "conftest.py": CONFTEST, "test_a.py": HEAD + source})

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == [verdict]


@pytest.mark.parametrize(
    ("path", "head"), [(".env", ""), ("pytest.ini", "[pytest]\nenv =\n    "), ("tox.ini", "[testenv]\nsetenv =\n    ")]
)
def test_a_directory_is_no_proof_where_configuration_may_have_chroma_use_a_server(path, head, here, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_STEPS", -1)
    setting = f"{head}CHROMA_API_IMPL=chromadb.api.fastapi.FastAPI\n"
    write(here, {"settings.py": "", "conftest.py": CONFTEST, "test_a.py": HEAD + NEW[1], path: setting})

    sites = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]

    assert [site["verdict"] for site in sites] == ["unproven"]
