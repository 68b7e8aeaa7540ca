"""The union of the bits of all that a node leads to, in a graph that is unfolded on demand."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Closure(Generic[Node]):
    """Tarjan's algorithm: the nodes of a circle share one answer."""

    def __init__(self, expand: Callable[[Node], tuple[int, Iterable[Node]]]) -> None:
        """`expand` gives a node's own bits, and its successors."""
        self._expand = expand
        self._done: dict[Node, int] = {}

    def of(self, node: Node) -> int:
        if node not in self._done:
            self._visit(node, {})
        return self._done[node]

    def _visit(self, node: Node, stack: dict[Node, int]) -> tuple[int, int]:
        """Gives the bits so far, and the lowest position on the stack that the node leads back to."""
        lowest = position = stack[node] = len(stack)
        bits, successors = self._expand(node)
        for successor in successors:
            more = self._done.get(successor)
            if more is None and successor in stack:
                lowest = min(lowest, stack[successor])
                continue
            if more is None:
                more, back = self._visit(successor, stack)
                lowest = min(lowest, back)
            # Nodes that add nothing share one number, which may be thousands of bits long.
            bits = bits | more if bits else more
        while lowest == position and len(stack) > position:
            self._done[stack.popitem()[0]] = bits
        return bits, lowest
