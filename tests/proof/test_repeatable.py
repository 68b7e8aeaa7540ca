import json

from tests.proof.test_labelled_projects import CASES
from tests.support.command import COMMAND, process, write


def test_neither_the_hash_seed_nor_the_cache_changes_a_result(here):
    for case in CASES[::8]:
        files = {name: text.encode() for name, text in case["files"].items()}
        write(here / case["name"], {"chroma-lint.toml": "", **files})

    def sites(seed, *options):
        return json.loads(process(*COMMAND, "sites", "--format=json", *options, cwd=here, PYTHONHASHSEED=seed).out)

    uncached = sites(1, "--no-cache")

    assert len(uncached["sites"]) > 10
    assert [sites(2), sites(3)] == [uncached, uncached]
