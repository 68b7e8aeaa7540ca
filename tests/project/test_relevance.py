import pytest

from chroma_lint.analysis import analyse
from chroma_lint.chroma.construction import built_in_constructors
from chroma_lint.chroma.relevance import CLIENT_WORDS, may_have_findings
from chroma_lint.project.discovery import load_root
from tests.support.command import COMMAND, process, write

GUARD = {"tests/test_a.py": 'import pytest\n\n\ndef test_a():\n    pytest.importorskip("yaml")\n'}
ON_PATH = "import os, sys\nsys.path.insert(0, os.path.join(os.path.dirname(__file__), '{}'))\n"
OWN = {
    "chroma-lint.toml": 'constructors = ["vendor.db.Open"]',
    "test_a.py": "from vendor.db import Open\n\n\ndef test_a():\n    Open()\n",
}


def test_every_built_in_constructor_has_a_word():
    names = [name.lower() for each in built_in_constructors() for name in each.names]
    assert [name for name in names if not any(word in name for word in CLIENT_WORDS)] == []


@pytest.mark.parametrize(
    "files",
    [
        OWN,
        {"test_a.py": "import chromadb\n".encode("utf-16")},
        {**GUARD, "tests/conftest.py": "import sys, types\nsys.modules['yaml'] = types.ModuleType('yaml')\n"},
        {**GUARD, "tests/conftest.py": "from sys import modules\nimport types\nmodules['yaml'] = types.ModuleType('')"},
        {**GUARD, "tests/conftest.py": ON_PATH.format("fakes"), "tests/fakes/yaml.py": ""},
        {**GUARD, "tests/conftest.py": ON_PATH.format("lib"), "tests/lib/yaml.py": "", "requirements.txt": "yaml\n"},
        {
            "chroma-lint.toml": 'enable = ["CHR104"]',
            "test_a.py": "import sys, types\nsys.modules['yaml'] = types.ModuleType('yaml')\ndef test_a(): pass\n",
            "test_b.py": "import yaml\ndef test_b(): pass\n",
        },
    ],
    ids=["own-constructor", "utf-16", "write", "write-by-name", "stub-directory", "dependency", "no-guard"],
)
def test_what_the_analysis_finds_is_never_passed_over(here, files):
    project = load_root(write(here, files))
    assert analyse(project).findings
    assert may_have_findings(project)


@pytest.mark.parametrize(
    "line",
    [
        "sys.modules[names[0]] = fake",
        "sys.modules['a'], other = fake, 1",
        "'a' in sys.modules or sys.modules.update(a=fake)",
        "patch.dict('sys.modules', a=fake)",
        "registry = sys.modules",
    ],
)
def test_any_use_of_sys_modules_that_may_write_counts(here, line):
    assert may_have_findings(load_root(write(here, {**GUARD, "conftest.py": f"{line}\n"})))


def test_a_project_without_chroma_or_stubs_never_loads_the_analysis(here):
    write(here, {**GUARD, "requirements.txt": "redis\n", "app/redis.py": "x = 1  # noqa: CHR001\n"})
    write(here, {"app/lazy.py": "import sys\nme = sys.modules[__name__]\nsys.modules.get('a') or 'b' in sys.modules\n"})
    run = process(*COMMAND, "check", "--no-cache", PYTHONPROFILEIMPORTTIME=1)
    assert run.out.startswith("app/redis.py:1:8: CHR902")
    assert [name for name in ("libcst", "tree_sitter", "chroma_lint.engine") if name in run.err] == []
