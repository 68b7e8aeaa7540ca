"""Production's callers beyond the first few aren't followed, and may still share a name with the tests."""

import json

import pytest

from chroma_lint.proof import allowances
from tests.support.command import command, write

STORE = """import chromadb
def connect(name="notes", path="data"):
    return chromadb.PersistentClient(path, database=name)
"""
NEAR = {f"a{index}.py": "import store\nstore.connect()\n" for index in range(6)}
FLAGGED = "import os, store\ndef run():\n    store.connect({} if os.getenv('UNIT_TEST_MODE') else 'notes')\n"


def far(body):
    return {"z.py": f"import json, os, store\ndef run(team='ab'):\n    {body}\n"}


@pytest.fixture
def verdict(here, monkeypatch):
    monkeypatch.setattr(allowances, "AMPLE_PROGRAM_STEPS", -1)

    def check(files, arguments="'ab_testing'"):
        test = f"import store\ndef test_c():\n    store.connect({arguments}).create_collection('abc')\n"
        write(here, {"store.py": STORE, "test_a.py": test, **NEAR, **files})
        (site,) = json.loads(command("check", "--format=json", "--no-cache", "--jobs=1").out)["sites"]
        return site["verdict"], site["reason"]

    return check


@pytest.mark.parametrize(
    ("files", "place"),
    [
        (far("store.connect('ab_testing')"), "z.py:2"),
        (far("store.connect(f'{team}_testing')"), "z.py:2"),
        (far("store.connect('ab_' + team)"), "z.py:2"),
        ({**far("import names; store.connect(names.TRIALS)"), "names.py": "TRIALS = 'ab_testing'\n"}, "z.py:2"),
        (
            {
                "z.py": "import store\nfrom names import TRIALS as NAME\ndef run():\n    store.connect(NAME)\n",
                "names.py": "import os\nON = os.getenv('UNIT_TEST_MODE')\nTRIALS = os.getenv('DB', 'ab_testing')\n",
            },
            "z.py:3",
        ),
        ({**far("store.connect(json.load(open('app.json'))['db'])"), "app.json": '{"db": "ab_testing"}'}, "app.json:1"),
    ],
)
def test_a_name_that_a_distant_caller_spells_is_unproven(files, place, verdict):
    assert verdict(files) == ("unproven", f"production is too large to follow, and may use the same name ({place})")


def test_so_is_a_directory(verdict):
    assert verdict(far("store.connect(path='/tmp/trials')"), "'default_database', '/tmp/trials'")[0] == "unproven"


@pytest.mark.parametrize(
    "files",
    [
        far("store.connect('other')"),
        far("store.connect()  # not 'ab_testing'"),
        {"z.py": FLAGGED.format("'ab_testing'")},
        {"z.py": "NAME = 'ab_testing'\n" + FLAGGED.format("NAME")},
        {
            **far("import mode; store.connect('ab_testing' if mode.is_test_run() else 'notes')"),
            "mode.py": "import os\ndef is_test_run():\n    return bool(os.getenv('UNIT_TEST_MODE'))\n",
        },
    ],
)
def test_one_that_production_lacks_or_keeps_for_the_flag_is_proven(files, verdict):
    assert verdict(files)[0] == "proven"
