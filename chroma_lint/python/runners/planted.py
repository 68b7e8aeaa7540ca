"""Objects that a suite's set-up puts into the application's globals, where no name in the source shows them."""

from __future__ import annotations

from chroma_lint.engine.containers import reach_of
from chroma_lint.proof.reach import SITES, ReachGraph
from chroma_lint.python.semantics.language import Python


def note_planted(py: Python, reach: ReachGraph) -> None:
    """Tells the graph, so that the tests which read such a global are run."""
    for module in py.imports.from_files():
        if module.path in reach.loads and not py.process.is_test_code(module.path):
            for name in sorted(reach.variables_of(module.path)):
                if name in module.slots and (targets := reach_of(module.slots[name]) & SITES):
                    reach.learn(module.path, name, targets)
