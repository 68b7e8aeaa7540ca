"""Testcontainers: a server that the run starts is a throwaway store."""

from __future__ import annotations

from chroma_lint.engine.values import MISSING, Const, Native, Value
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Model, Modelled
from chroma_lint.system.stand_ins import CONTAINER_HOST, CONTAINER_PORT

_ANSWERS: dict[str, Value] = {
    "getHost": Const(CONTAINER_HOST),
    **dict.fromkeys(("getMappedPort", "getFirstMappedPort"), Const(int(CONTAINER_PORT))),
    **dict.fromkeys(("getHttpUrl", "getUrl"), Const(f"http://{CONTAINER_HOST}:{CONTAINER_PORT}")),
}


class Container(Modelled):
    """One that is being described, or has been started. Every method that has no answer gives the container."""

    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name == "then":
            return MISSING
        return Native(name, lambda _: js.promise(self) if name in ("start", "up", "stop") else _ANSWERS.get(name, self))


FUNCTIONS: dict[str, Model] = dict.fromkeys(
    (
        "testcontainers.GenericContainer",
        "testcontainers.DockerComposeEnvironment",
        "@testcontainers/chromadb.ChromaDBContainer",
    ),
    lambda js, _: Container(),
)
