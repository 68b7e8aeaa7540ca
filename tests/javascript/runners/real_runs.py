"""Runs a project under its real runner, with the real chromadb, against a loopback server that notes each namespace."""

import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.suites import clean_environment

DEFAULT = ("default_tenant", "default_database")
PLAIN = {
    "vitest": "vitest run",
    "jest": "jest",
    "playwright": "playwright test",
    "mocha": "mocha",
    "node": "node --test",
}


class _Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        if match := re.search(r"/tenants/([^/]+)/databases/([^/]+)", self.path):
            self.server.namespaces.add(match.groups())
        # As an unauthenticated Chroma server does, it gives the default namespace as the caller's identity.
        identity = {"user_id": "", "tenant": DEFAULT[0], "databases": [DEFAULT[1]]}
        body = json.dumps(identity if self.path.endswith("identity") else 0).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def recorder():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Recorder) as server:
        server.namespaces = set()
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def script_of(root):
    return json.loads((root / "package.json").read_text()).get("scripts", {}).get("test")


def run(root, line, **variables):
    path = f"{root}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"
    environment = clean_environment(PATH=path, **variables)
    environment.pop("NODE_ENV", None)
    return subprocess.run(line, shell=True, cwd=root, env=environment, capture_output=True, text=True, timeout=300)
