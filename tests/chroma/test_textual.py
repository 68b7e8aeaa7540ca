"""Sites outside the source files, with the cache."""

import pytest

from tests.support.command import command, write

EXAMPLE = "```python\nimport chromadb\nchromadb.{}()\n```\n"
RUNS_PAGES = """import mistune, pathlib
def test_a():
    for page in pathlib.Path("docs").glob("*.md"):
        exec(mistune.code(page.read_text()))
"""
BUILDS = "import hydra, omegaconf\ndef test_a():\n    hydra.utils.instantiate(omegaconf.OmegaConf.load('db.yaml'))\n"
STORE = {"store.py": "import chromadb\ndef connect():\n    return chromadb.HttpClient()\n"}


@pytest.mark.parametrize(
    ("files", "edit"),
    [
        ({"test_a.py": RUNS_PAGES, "docs/a.md": "Nothing yet.\n"}, {"docs/a.md": EXAMPLE.format("HttpClient")}),
        ({"test_a.py": RUNS_PAGES, "docs/a.md": "Nothing yet.\n"}, {"docs/b.md": EXAMPLE.format("HttpClient")}),
        ({"test_a.py": RUNS_PAGES, "README.md": ""}, {"docs/b.md": "import store\nstore.connect()\n"}),
        (
            {"test_a.py": BUILDS, "db.yaml": "_target_: chromadb.EphemeralClient\n"},
            {"db.yaml": "\n_target_: chromadb.HttpClient\n"},
        ),
    ],
)
def test_an_edit_to_such_a_file_is_seen(files, edit, here):
    write(here, {**STORE, **files})
    assert command("check").status == 0

    write(here, edit)
    cached = command("check")

    assert cached.status == 1
    assert cached.out == command("check", "--no-cache").out


def test_a_finding_in_a_file_of_settings_outlasts_an_edit_to_the_code(here):
    test = "import wiring\ndef test_a():\n    wiring.load('db.yaml')\n"
    write(here, {**STORE, "test_a.py": test, "db.yaml": "name: x\nfactory: chromadb.HttpClient\n"})
    before = command("check", "--format=concise").out

    write(here, {"store.py": STORE["store.py"] + "def other():\n    pass\n"})

    assert before.startswith("db.yaml:2:10: CHR002")
    assert command("check", "--format=concise").out == before
