"""The small libraries that stand between a test and its values."""

from importlib.util import find_spec

import pytest

from tests.support.command import reported, write
from tests.support.interpreting import interpret

STORE = "import chromadb\ndef connect(path='data'):\n    return chromadb.PersistentClient(path)\n"


def test_a_progress_bar_gives_its_items(agrees):
    source = """
        from rich.progress import track
        from tqdm import tqdm

        result = [name for name in tqdm(["a", "b"], disable=True)] + list(track(["c"], disable=True))
        with tqdm(total=2, disable=True) as bar:
            bar.update(1)
    """
    agrees(source, ["a", "b", "c"])


def test_a_package_finds_its_own_files(agrees):
    source = """
        from importlib import resources

        with resources.as_file(resources.files("shelf") / "name.txt") as path:
            result = [path.parent.name, path.read_text(), resources.files("shelf").joinpath("db").name]
    """
    agrees(source, ["shelf", "main", "db"], {"shelf/__init__.py": "", "shelf/name.txt": "main"})


def test_an_application_directory_follows_the_environment(agrees, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "")
    source = "import click, os\nos.environ['XDG_CONFIG_HOME'] = '/etc/own'\nresult = click.get_app_dir('My Notes')"
    agrees(source, "/etc/own/my-notes")


def test_ruamel_reads_a_file(agrees):
    source = (
        "from pathlib import Path\nfrom ruamel.yaml import YAML\nresult = YAML(typ='safe').load(Path('a.yaml'))['db']"
    )
    assert interpret(source, {"a.yaml": "db: main\n"}).reveal() == "main"
    if find_spec("ruamel"):
        agrees(source, "main", {"a.yaml": "db: main\n"})


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("cases", "codes"),
    [
        ("[('/tmp/a',), param(path='/tmp/b')]", []),
        ("['/tmp/a', 'data']", ["CHR001"]),
        ("lambda: [['data']]", ["CHR001"]),
    ],
)
def test_each_case_of_parameterized_runs(cases, codes, here):
    test = f"class Case(unittest.TestCase):\n    @parameterized.expand({cases})\n    def test_a(self, path):\n"
    head = "import store, unittest\nfrom parameterized import param, parameterized\n"
    write(here, {"store.py": STORE, "test_a.py": f"{head}{test}        store.connect(path)\n"})
    assert reported() == [f"store.py:3: {code}" for code in codes]


@pytest.mark.parametrize("component", ["Commands", "Commands()", "{'open': store.connect}", "store.connect"])
def test_fire_may_run_any_command(component, here):
    head = "import fire, store\nclass Commands:\n    def open(self):\n        store.connect()\n"
    write(here, {"store.py": STORE, "test_a.py": f"{head}def test_a():\n    fire.Fire({component}, ['open'])\n"})
    assert reported() == ["store.py:3: CHR002"]
