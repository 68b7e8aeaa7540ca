import json

import pytest

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.semantics.resolution import Resolver
from chroma_lint.project.discovery import load_root
from tests.support.command import write

FILES = {
    "package.json": {"workspaces": ["packages/*"], "type": "module", "imports": {"#db/*": {"node": "./src/db/*.js"}}},
    "tsconfig.base.json": {"compilerOptions": {"baseUrl": ".", "paths": {"@app/*": ["missing/*", "src/*"]}}},
    "tsconfig.json": '{"extends": "./tsconfig.base", /* a comment */}',
    ".gitignore": "src/local.js\ndist\n",
    "packages/core/package.json": {
        "name": "@acme/core",
        "exports": {".": {"types": "./dist/main.d.ts", "import": "./dist/main.js"}, "./tools/*": "./lib/*.mjs"},
    },
    "packages/old/package.json": {"name": "old", "main": "entry"},
    **dict.fromkeys(("src/a.ts", "src/b.js", "src/b.ts", "src/db/index.tsx", "src/db/pool.ts", "src/c.mts"), ""),
    **dict.fromkeys(("src/data.json", "src/local.template.js", "packages/old/entry.js"), ""),
    **dict.fromkeys(("packages/core/src/main.ts", "packages/core/lib/x.mjs"), ""),
}


def resolver_in(root, files):
    write(root, {name: text if isinstance(text, str) else json.dumps(text) for name, text in files.items()})
    return Resolver(Codebase(load_root(root), {}))


@pytest.mark.parametrize(
    ("specifier", "kind", "name"),
    [
        ("./a", "source", "src/a.ts"),
        ("./a.js", "source", "src/a.ts"),
        ("./a.js?again=1", "source", "src/a.ts"),
        ("./b.js", "source", "src/b.js"),
        ("./c.mjs", "source", "src/c.mts"),
        ("./db", "source", "src/db/index.tsx"),
        ("./data", "json", "src/data.json"),
        ("./look.css", "asset", "src/look.css"),
        ("@app/db/pool", "source", "src/db/pool.ts"),
        ("@app/gone", "missing", "missing/gone"),
        ("@/a", "source", "src/a.ts"),
        ("src/a", "source", "src/a.ts"),
        ("#db/pool", "source", "src/db/pool.ts"),
        ("@acme/core", "source", "packages/core/src/main.ts"),
        ("@acme/core/tools/x", "source", "packages/core/lib/x.mjs"),
        ("old", "source", "packages/old/entry.js"),
        ("../packages/old", "source", "packages/old/entry.js"),
        ("../dist/a.js", "source", "src/a.ts"),
        ("../dist/bundle.js", "missing", "dist/bundle.js"),
        ("./local.js", "ignored", "src/local.js"),
        ("./gone.js", "missing", "src/gone.js"),
        ("node:fs/promises", "package", "fs/promises"),
        ("chromadb", "package", "chromadb"),
        ("../node_modules/chromadb", "package", "chromadb"),
    ],
)
def test_what_a_specifier_means(specifier, kind, name, tmp_path):
    assert resolver_in(tmp_path, FILES).resolve(specifier, "src/main.ts")[:2] == (kind, name)


def test_a_published_copy_is_not_the_projects_package_of_that_name(tmp_path):
    files = {
        "core/package.json": {"name": "core"},
        "core/index.js": "",
        "app/package.json": {"dependencies": {"core": "^2"}},
    }
    assert resolver_in(tmp_path, files).resolve("core", "app/main.js").kind == "package"


@pytest.mark.parametrize("text", ["{", "[]", '{"extends": "./tsconfig.json", "compilerOptions": {"paths": 3}}'])
def test_a_broken_manifest_costs_only_what_it_would_say(text, tmp_path):
    resolver = resolver_in(tmp_path, {"tsconfig.json": text, "package.json": text, "a.ts": ""})
    assert resolver.resolve("./a", "main.ts").name == "a.ts"
    assert resolver.resolve("#a", "main.ts").kind == "missing"
