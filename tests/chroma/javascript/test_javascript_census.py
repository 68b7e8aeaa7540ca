import pytest

from tests.javascript.runners.scenario import report_on
from tests.support.command import write

USES_THE_LIBRARY = 'import { Memory } from "mem0ai/oss";\nexport const open = (options) => new Memory(options);\n'


@pytest.mark.parametrize(
    ("exported", "is_site"),
    [
        ("export class Memory {}", False),
        ("export function Memory() {}", False),
        ("class Memory { constructor() {} }\nmodule.exports = { Memory };", False),
        ('import { Memory as Base } from "mem0ai/oss";\nexport class Memory extends Base {}', True),
        ('export const Memory = globalThis.registry.get("store");', True),
    ],
)
def test_a_class_of_the_project_is_no_site_for_sharing_a_librarys_name(exported, is_site, tmp_path):
    user = 'import { Memory } from "./own.js";\nexport const make = (options) => new Memory(options);\n'
    files = {"library.js": f"{USES_THE_LIBRARY}export const usesChroma = true;\n", "own.js": exported, "user.js": user}
    root = write(tmp_path, files | {"a.test.js": 'test("passes", () => {});'})
    assert ("user.js" in [site["path"].rpartition("/")[2] for site in report_on(root)["sites"]]) == is_site
