from importlib.util import find_spec

import pytest

from tests.support.interpreting import interpret

APPLICATION = """
    from contextlib import asynccontextmanager
    from typing import Annotated
    from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Header, HTTPException, Query, Request
    from fastapi.middleware.cors import CORSMiddleware
    from fastapi.responses import StreamingResponse
    from fastapi.testclient import TestClient
    from pydantic import BaseModel, Field

    result = []

    @asynccontextmanager
    async def lifespan(app):
        app.state.name = "started"
        result.append("start")
        yield
        result.append("stop")

    def settings():
        return "real"

    def store(name: str = Depends(settings)):
        result.append("open " + name)
        yield name
        result.append("close")

    def guard(x_key: Annotated[str | None, Header()] = None):
        if x_key != "secret":
            raise HTTPException(401)

    class Note(BaseModel):
        text: str = Field(min_length=1)
        shelf: str = "main"

    notes = APIRouter(prefix="/notes")

    @notes.get("/search")
    def search(q: str, limit: int = Query(5, le=10)):
        result.append([q, limit])

    @notes.get("/{number}")
    async def read(number: int, opened: Annotated[str, Depends(store)], again=Depends(store)):
        result.append([number, opened])

    @notes.post("/")
    def write(note: Note, tasks: BackgroundTasks):
        tasks.add_task(result.append, note.shelf)

    admin = APIRouter()

    @admin.delete("/all")
    def wipe():
        result.append("wipe")

    app, files = FastAPI(title="Notes", lifespan=lifespan), FastAPI()
    app.add_middleware(CORSMiddleware, allow_origins=["*"])
    app.include_router(notes, prefix="/api")
    app.include_router(admin, prefix="/admin", dependencies=[Depends(guard)])
    app.mount("/files", files)

    @files.get("/{name:path}")
    def download(name: str):
        def chunks():
            result.append(name)
            yield "x"
        return StreamingResponse(chunks())

    @app.get("/state")
    def state(request: Request):
        result.append(request.app.state.name)

    client = TestClient(app)
"""


def scenario(*lines):
    return APPLICATION + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["client.get('/api/notes/search?q=a+b')"], [["a b", 5]]),
        (["client.get('/api/notes/search', params={'q': 'a', 'limit': 7})"], [["a", 7]]),
        (["client.get('/api/notes/search')", "client.get('/api/notes/search?q=a&limit=11')"], []),
        (["client.get('/api/notes/3')"], ["open real", [3, "real"], "close"]),
        (["client.get('/api/notes/x')", "del result[1:]"], ["open real"]),
        (["app.dependency_overrides[store] = lambda: 'fake'", "client.get('/api/notes/3')"], [[3, "fake"]]),
        (
            ["app.dependency_overrides = {settings: lambda: 'fake'}", "client.get('/api/notes/3')"],
            ["open fake", [3, "fake"], "close"],
        ),
        (["store = lambda: 'too late'", "client.get('/api/notes/3')"], ["open real", [3, "real"], "close"]),
        (["client.post('/api/notes', json={'text': 't'})"], ["main"]),
        (["client.post('/api/notes/', json={'text': ''})", "client.post('/api/notes/')"], []),
        (["client.delete('/admin/all')", "client.get('/admin/all')", "client.get('/absent')"], []),
        (["client.delete('/admin/all', headers={'X-Key': 'secret'})"], ["wipe"]),
        (["client.get('/files/a/b.txt')"], ["a/b.txt"]),
        (["TestClient(CORSMiddleware(app)).get('/files/a')"], ["a"]),
        (["with client as entered:", "    entered.get('/state')"], ["start", "started", "stop"]),
        (
            [
                "import asyncio, httpx",
                "async def go():",
                "    transport = httpx.ASGITransport(app=app)",
                "    async with httpx.AsyncClient(transport=transport, base_url='http://t/api') as c:",
                "        await c.get('/notes/search?q=a')",
                "asyncio.run(go())",
            ],
            [["a", 5]],
        ),
    ],
)
def test_a_request_runs_what_fastapi_runs(agrees, lines, expected):
    agrees(scenario(*lines), expected)


def test_middleware_events_and_websockets(agrees):
    source = """
        from fastapi import FastAPI, WebSocket
        from fastapi.responses import JSONResponse
        from fastapi.testclient import TestClient
        from starlette.middleware.base import BaseHTTPMiddleware
        result = []
        app = FastAPI()

        @app.on_event("startup")
        def start():
            result.append("start")

        @app.middleware("http")
        async def refuse(request, call_next):
            if request.url.path.startswith("/closed"):
                return JSONResponse({})
            return await call_next(request)

        class Labelled(BaseHTTPMiddleware):
            def __init__(self, app, label):
                super().__init__(app)
                self.label = label

            async def dispatch(self, request, call_next):
                request.state.label = self.label
                return await call_next(request)

        class Plain:
            def __init__(self, app):
                self.app = app

            async def __call__(self, scope, receive, send):
                await self.app(scope, receive, send)

        app.add_middleware(Labelled, label="labelled")
        app.add_middleware(Plain)

        from fastapi import Request

        @app.get("/{name}")
        def page(name: str, request: Request):
            result.append([name, request.state.label])

        @app.websocket("/live")
        async def live(socket: WebSocket):
            result.append("live")
            await socket.accept()
            await socket.close()

        with TestClient(app) as client:
            client.get("/closed")
            client.get("/open")
            with client.websocket_connect("/live"):
                pass
    """
    agrees(source, ["start", ["open", "labelled"], "live"])


def test_classes_as_dependencies_and_routers(agrees):
    source = """
        import functools
        from fastapi import APIRouter, Body, Depends, FastAPI
        from fastapi.testclient import TestClient
        from pydantic import BaseModel
        result = []

        class Paging:
            def __init__(self, size: int = 3):
                self.size = size

        class Needs:
            def __init__(self, role):
                self.role = role

            def __call__(self, paging: Paging = Depends()):
                result.append([self.role, paging.size])

        class Note(BaseModel):
            text: str

        def logged(function):
            @functools.wraps(function)
            async def wrapper(*args, **keywords):
                return await function(*args, **keywords)
            return wrapper

        class Routes:
            def __init__(self):
                self.router = APIRouter(dependencies=[Depends(Needs("admin"))])
                self.router.add_api_route("/notes", self.write, methods=["PUT"])

            @logged
            async def write(self, note: Note, shelf: str = Body("main")):
                result.append([note.text, shelf])

        app, outer = FastAPI(), APIRouter(prefix="/v1")
        outer.include_router(Routes().router)
        app.include_router(outer)
        TestClient(app).put("/v1/notes?size=4", json={"note": {"text": "t"}})
    """
    agrees(source, [["admin", 4], ["t", "main"]])


def test_models_with_generated_aliases_and_models_of_the_query(agrees):
    source = """
        from fastapi import Depends, FastAPI
        from fastapi.testclient import TestClient
        from pydantic import BaseModel
        from pydantic.alias_generators import to_camel
        app, result = FastAPI(), []

        class Note(BaseModel, alias_generator=to_camel):
            shelf_name: str

        class Paging(BaseModel):
            size: int = 1

        @app.post("/notes")
        def write(note: Note, paging: Paging = Depends(), order="asc"):
            result.append([note.shelf_name, paging.size, order])

        TestClient(app, base_url="http://app.invalid").post("http://app.invalid/notes?size=2", json={"shelfName": "s"})
    """
    agrees(source, [["s", 2, "asc"]])


def test_plain_starlette(agrees):
    source = """
        from starlette.applications import Starlette
        from starlette.responses import JSONResponse
        from starlette.routing import Mount, Route
        from starlette.testclient import TestClient
        result = []

        async def item(request):
            result.append([request.path_params["n"], (await request.json())["a"]])
            return JSONResponse({})

        app = Starlette(routes=[Mount("/v1", routes=[Route("/items/{n:int}", item, methods=["PUT"])])])
        TestClient(app).put("/v1/items/4", json={"a": 1})
    """
    agrees(source, [[4, 1]])


HANDLERS = {"search", "read", "write", "wipe", "download", "state"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("client.get(f'/api/notes/{hidden(1)}')", {"read"}),
        ("client.get(f'/api/{hidden(1)}?q=a')", {"search", "read"}),
        ("app.root_path = '/behind'; client.get('/behind/state')", {"state"}),
        ("client.get(hidden('/state'))", {"search", "read", "download", "state"}),
        ("import uvicorn; uvicorn.run('main:app')", HANDLERS),
        ("import other_server; other_server.serve(app)", HANDLERS),
        ("import fastapi_extension; fastapi_extension.instrument(app)", set()),
    ],
)
def test_what_is_not_known_may_reach_every_route_that_fits(line, expected):
    run = interpret(scenario(line))
    assert run.called & HANDLERS == expected


def test_routers_that_are_included_on_a_condition_stay_apart():
    lines = [
        "for name in ('a', 'b', 'c'):",
        "    if maybe():",
        "        router = APIRouter()",
        "        router.add_api_route('/' + name, wipe if name == 'b' else search)",
        "        app.include_router(router)",
        "client.get('/b')",
    ]
    assert interpret(scenario(*lines)).called & HANDLERS == {"wipe"}


def test_security_schemes_refuse_a_request_without_credentials(agrees):
    source = """
        from fastapi import Depends, FastAPI, Security
        from fastapi.security import APIKeyHeader, HTTPBearer, OAuth2PasswordBearer
        from fastapi.testclient import TestClient
        app, result = FastAPI(), []

        @app.get("/bearer")
        def bearer(given=Depends(HTTPBearer())):
            result.append(given.credentials)

        @app.get("/password")
        def password(token=Depends(OAuth2PasswordBearer("login"))):
            result.append(token)

        @app.get("/key")
        def key(value=Security(APIKeyHeader(name="X-Key", auto_error=False))):
            result.append(value)

        for headers in ({}, {"Authorization": "Bearer a", "x-key": "b"}):
            for path in ("/bearer", "/password", "/key"):
                TestClient(app).get(path, headers=headers)
    """
    agrees(source, [None, "a", "a", "b"])


UPLOADS = """
    from typing import Annotated, Optional
    from fastapi import FastAPI, File, UploadFile
    from fastapi.testclient import TestClient
    app, result = FastAPI(), []

    @app.post("/one")
    def one(file: UploadFile):
        result.append(file.filename)

    @app.post("/many")
    def many(files: list[UploadFile], extra: Optional[UploadFile] = File(None)):
        result.append([each.filename for each in files] + [extra])

    client = TestClient(app)
    client.post("/one")
    client.post("/one", files={"file": ("a.pdf", b"", "application/pdf")})
    client.post("/many", files=[("files", ("b", b"")), ("files", ("c", b""))])
"""


def test_uploads_have_their_names(agrees):
    expected = ["a.pdf", ["b", "c", None]]
    assert interpret(UPLOADS).reveal() == expected
    if find_spec("python_multipart"):
        agrees(UPLOADS, expected)


def test_an_asynchronous_dependency_yields_its_value(agrees):
    source = """
        from fastapi import Depends, FastAPI
        from fastapi.testclient import TestClient
        app, result = FastAPI(), []

        async def path():
            yield "data"
            result.append("closed")

        @app.get("/")
        def read(given=Depends(path)):
            result.append(given)

        TestClient(app).get("/")
    """
    agrees(source, ["data", "closed"])
