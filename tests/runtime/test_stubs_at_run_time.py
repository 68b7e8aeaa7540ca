import shutil
from pathlib import Path

import pytest

from tests.support.suites import run_suite, write_files

CONFTEST = """\
import importlib.machinery, importlib.util, sys, types
from unittest.mock import MagicMock, patch
import pytest
sys.modules["mocked"] = MagicMock()
sys.modules.setdefault("made_up", types.ModuleType("made_up"))
for name in ["looped", "looped.inner"]:
    sys.modules[name] = types.SimpleNamespace()
sys.modules.update({"with_spec": importlib.util.module_from_spec(importlib.machinery.ModuleSpec("with_spec", None))})
sys.modules["json.made_up"] = types.ModuleType("json.made_up")
sys.modules["allowed"] = MagicMock()
sys.modules["alias"] = importlib.import_module("csv")
sys.path.insert(0, "tests/stubs")

@pytest.fixture
def elsewhere(monkeypatch):
    monkeypatch.setitem(sys.modules, "patched", MagicMock())

@pytest.fixture(autouse=True)
def here():
    with patch.dict("sys.modules", patched=MagicMock()):
        yield

class Finder:
    def find_spec(self, name, path, target=None):
        return importlib.machinery.ModuleSpec(name, self) if name == "served" else None
    def create_module(self, spec): return None
    def exec_module(self, module): pass
sys.meta_path.append(Finder())
"""
STUBS = {
    "mocked": "tests/conftest.py:4",
    "mocked.inner": "tests/conftest.py:4",
    "made_up": "tests/conftest.py:5",
    "looped.inner": "tests/conftest.py:7",
    "with_spec": "tests/conftest.py:8",
    "json.made_up": "tests/conftest.py:9",
    "patched": "tests/conftest.py:20",
    "served": "tests/conftest.py",
    "stand_in": "tests/stubs/stand_in/__init__.py",
}
REAL = ["json", "os.path", "sys", "pyexpat.errors", "yaml", "alias", "allowed", "own", "own.fakes", "namespace"]


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    suite = f"""
        import pytest
        @pytest.mark.parametrize("name", {[*STUBS, *REAL, "absent"]})
        def test_guard(name):
            pytest.importorskip(name)
    """
    files = {
        "pyproject.toml": '[tool.chroma-lint]\nallowed-stubs = ["allowed"]',
        "tests/conftest.py": CONFTEST,
        "tests/later/conftest.py": "",
        "tests/test_guards.py": suite,
        "tests/stubs/stand_in/__init__.py": "",
        "own/__init__.py": "",
        "own/fakes.py": "",
        "namespace/part.py": "",
    }
    return run_suite(write_files(tmp_path_factory.mktemp("honest"), files), "--chroma-isolate")


@pytest.mark.parametrize("name", STUBS)
def test_skips_on_a_stub_and_says_where_it_came_from(honest, name):
    assert honest.outcomes[f"test_guard[{name}]"] == "skipped"
    assert honest.messages[f"test_guard[{name}]"].endswith(f"not the real module; installed at {STUBS[name]}")
    assert "test_guards.py:4" in honest.messages[f"test_guard[{name}]"]


@pytest.mark.parametrize("name", REAL)
def test_a_real_module_is_no_stub(honest, name):
    assert honest.outcomes[f"test_guard[{name}]"] == "passed"


def test_a_missing_module_skips_as_ever(honest):
    assert "could not import 'absent'" in honest.messages["test_guard[absent]"]


def test_the_stubbed_contract_suite_skips(tmp_path):
    root = shutil.copytree(Path(__file__).parents[2] / "fixtures/stubbed-contract", tmp_path / "project")
    run = run_suite(root, "--chroma-isolate", "-rs")
    assert list(run.outcomes.values()) == ["skipped"]
    assert "installed at tests/conftest.py:5" in run.output


def test_chroma_real_keeps_stubs_out(tmp_path):
    conftest = """
        import sys, types, pytest
        from unittest.mock import MagicMock
        sys.modules.setdefault("chromadb", types.ModuleType("chromadb")).EphemeralClient = MagicMock()
        for name in ["chromadb", "chromadb.config", "chromadb.utils.batch_utils"]:
            sys.modules[name] = MagicMock()
        import app
        sys.modules["chromadb"] = MagicMock()

        @pytest.fixture(autouse=True)
        def stub(monkeypatch):
            monkeypatch.setitem(sys.modules, "chromadb", MagicMock())
    """
    suite = """
        import importlib, sys, pytest, app
        chromadb = pytest.importorskip("chromadb")

        def test_real():
            for module in (chromadb, app.chromadb, importlib.import_module("chromadb")):
                assert module.EphemeralClient().count_collections() == 0
            assert app.Settings().allow_reset is False
            assert app.create_batches.__name__ == "create_batches"

        def test_own_stub(monkeypatch):
            monkeypatch.setitem(sys.modules, "chromadb", None)
            with pytest.raises(ImportError):
                import chromadb

        def test_too_old():
            pytest.importorskip("chromadb", minversion="999")

        def test_guarded():
            chromadb.PersistentClient("data")
    """
    app = "import chromadb\nfrom chromadb.config import Settings\nfrom chromadb.utils.batch_utils import create_batches"
    run = run_suite(
        write_files(tmp_path, {"conftest.py": conftest, "test_a.py": suite, "app.py": app}), "--chroma-real"
    )
    expected = {"test_real": "passed", "test_own_stub": "passed", "test_too_old": "failure", "test_guarded": "failure"}
    assert run.outcomes == expected, run.output
    assert "allows no skip" in run.messages["test_too_old"]
    assert "chroma-lint refused" in run.messages["test_guarded"]


@pytest.mark.parametrize(
    ("source", "timeout", "complaint"),
    [
        ("raise ModuleNotFoundError(\"No module named 'chromadb'\")", 60, "can't be imported: ModuleNotFoundError"),
        ("import threading; threading.Event().wait()", 0.5, "took more than 0.5 s"),
        ("", 60, "leads to a stand-in"),
    ],
)
def test_chroma_real_fails_rather_than_skips(tmp_path, source, timeout, complaint):
    files = {
        "stubs/chromadb/__init__.py": source,
        "pytest.ini": f"[pytest]\npythonpath = stubs\nchroma_import_timeout = {timeout}",
        "test_a.py": "import pytest\npytest.importorskip('chromadb')",
    }
    run = run_suite(write_files(tmp_path, files), "--chroma-real")
    assert run.status == pytest.ExitCode.USAGE_ERROR
    assert complaint in run.output
