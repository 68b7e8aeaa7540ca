"""The editor's end of the Language Server Protocol, for the benchmark and the tests."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any

SERVER = (sys.executable, "-m", "chroma_lint", "server")
_PATIENCE_SECONDS = 300

Message = dict[str, Any]


class Editor:
    def __init__(self, root: Path, process: subprocess.Popen[bytes]) -> None:
        self.root, self.process = root, process
        self.received: list[Message] = []
        self.diagnostics: dict[str, list[Message]] = {}
        """By URI, as last published."""
        self.texts: dict[str, str] = {}
        self._versions: dict[str, int] = {}
        self._numbers = count(1)
        self._inbox: SimpleQueue[Message | None] = SimpleQueue()
        Thread(target=self._read, daemon=True).start()

    def uri(self, path: str) -> str:
        return (self.root / path).as_uri()

    def notify(self, method: str, params: object = None) -> None:
        self._send({"method": method, "params": params})

    def request(self, method: str, params: object = None) -> Any:
        number = next(self._numbers)
        self._send({"id": number, "method": method, "params": params})
        answer = self.wait_for(lambda message: message.get("id") == number and "method" not in message)
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["result"]

    def type(self, path: str, text: str) -> None:
        """Opens the file with this text, or changes its text, without saving."""
        self._versions[path] = next(self._numbers)
        document = {"uri": self.uri(path), "version": self._versions[path]}
        if path in self.texts:
            self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self.notify("textDocument/didOpen", {"textDocument": {**document, "languageId": "", "text": text}})
        self.texts[path] = text

    def close(self, path: str) -> None:
        del self.texts[path]
        self.notify("textDocument/didClose", {"textDocument": {"uri": self.uri(path)}})

    def edit(self, path: str, text: str) -> list[Message]:
        """The file's diagnostics for that text."""
        self.type(path, text)
        wanted = {"uri": self.uri(path), "version": self._versions[path]}
        self.wait_for(lambda message: wanted.items() <= (message.get("params") or {}).items())
        return self.diagnostics[self.uri(path)]

    def wait_for(self, is_wanted: Callable[[Message], bool]) -> Message:
        while (message := self._inbox.get(timeout=_PATIENCE_SECONDS)) is not None:
            self.received.append(message)
            if message.get("method") == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            elif "method" in message and "id" in message:
                self._send({"id": message["id"], "result": None})
            if is_wanted(message):
                return message
        raise RuntimeError(f"the server ended with status {self.process.wait()}")

    def _send(self, message: Message) -> None:
        assert self.process.stdin is not None
        body = json.dumps(
            {"jsonrpc": "2.0", **{key: value for key, value in message.items() if key != "params" or value is not None}}
        ).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout is not None
        length = 0
        for line in self.process.stdout:
            if line.startswith(b"Content-Length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                self._inbox.put(json.loads(self.process.stdout.read(length)))
        self._inbox.put(None)


@contextmanager
def editor_on(
    root: Path,
    capabilities: Message | None = None,
    command: Sequence[str] = SERVER,
    environment: Mapping[str, str] | None = None,
) -> Iterator[Editor]:
    with subprocess.Popen(command, cwd=root, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        editor = Editor(root, process)
        try:
            editor.request(
                "initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities or {}}
            )
            editor.notify("initialized", {})
            yield editor
            editor.request("shutdown")
            editor.notify("exit")
            if status := process.wait(_PATIENCE_SECONDS):
                raise RuntimeError(f"the server ended with status {status}")
        finally:
            process.kill()
