import re
import subprocess
from pathlib import Path

from tests.support.node import link_node_modules
from tests.support.suites import clean_environment, write_files

PAGE = Path(__file__).parents[2] / "docs/javascript.md"
USE = """
    import { connect } from "./chroma.mjs";
    const clients = await Promise.all(Array.from({ length: 8 }, connect));
    const notes = await clients[0].getOrCreateCollection({ name: "notes", embeddingFunction: null });
    await notes.upsert({ ids: ["new"], documents: ["new"], embeddings: [[0.5, 0.5]] });
"""


def test_the_documented_recipe(tmp_path, server, production_is_unchanged):
    recipe, *_ = re.findall(
        r"```js\n(.*?)```", PAGE.read_text().partition("## Creating the test database")[2], re.DOTALL
    )
    link_node_modules(write_files(tmp_path, {"chroma.mjs": recipe, "use.mjs": USE}))

    def run(**flag):
        environment = clean_environment(CHROMA_HOST=server.host, CHROMA_PORT=str(server.port), **flag)
        subprocess.run(["node", "use.mjs"], cwd=tmp_path, env=environment, check=True, timeout=120)

    for _ in ("creates the database", "finds it"):
        run(UNIT_TEST_MODE="true")
        assert server.contents("app_test") == {"notes": [("new", "new")]}
    assert production_is_unchanged()
    run()
    assert ("new", "new") in server.contents()["notes"]
