import pytest

APPLICATION = """
    import os, click
    from flask import Blueprint, Flask, abort, current_app, g, jsonify, request
    from flask.views import MethodView
    from werkzeug.middleware.proxy_fix import ProxyFix

    result = []
    notes = Blueprint("notes", __name__, url_prefix="/notes")

    class Defaults:
        STORE = "./data"
        other = "left out"

    def store():
        if "store" not in g:
            g.store = current_app.config["STORE"]
        return g.store

    @notes.before_request
    def guard():
        if request.headers.get("X-Refuse"):
            abort(401)

    @notes.route("/<name>")
    def read(name):
        result.append([name, store(), request.args.get("n", 1, type=int)])
        return jsonify({})

    @notes.get("/all")
    def every():
        result.append("all")
        return ""

    class Item(MethodView):
        def post(self, number):
            result.append([number, request.get_json()["a"]])
            return ""

    def create(overrides=None):
        app = Flask(__name__)
        app.config.from_object(Defaults)
        app.config.from_prefixed_env()
        app.config.update(overrides or {})
        app.register_blueprint(notes)
        app.add_url_rule("/items/<int:number>", view_func=Item.as_view("item"))

        @app.cli.command("index")
        @click.argument("name")
        def index(name):
            result.append([name, store()])

        app.wsgi_app = ProxyFix(app.wsgi_app)
        return app
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("create().test_client().get('/notes/tea?n=2')", [["tea", "./data", 2]]),
        ("create({'STORE': '/x'}).test_client().get('/notes/tea')", [["tea", "/x", 1]]),
        ("os.environ['FLASK_STORE'] = '/y'; create().test_client().get('/notes/tea')", [["tea", "/y", 1]]),
        ("create().test_client().get('/notes/all')", ["all"]),
        ("create().test_client().get('/notes/all', headers={'x-refuse': '1'})", []),
        ("create().test_client().post('/notes/all')", []),
        ("create().test_client().post('/items/3', json={'a': 'b'})", [[3, "b"]]),
        ("create().test_cli_runner().invoke(args=['index', 'n'])", [["n", "./data"]]),
        ("with create().app_context(): result.append(store())", ["./data"]),
        ("with create().test_request_context('/?n=5'): read('x')", [["x", "./data", 5]]),
        ("app = create(); app.config.from_pyfile(os.path.abspath('local.py')); result = app.config['STORE']", "/z"),
    ],
)
def test_the_model_runs_what_flask_runs(agrees, line, expected):
    agrees(f"{APPLICATION}\n    {line}", expected, {"local.py": "STORE = '/z'"})


def test_uploads_have_their_names_and_a_first_session_is_empty(agrees):
    source = """
        import io
        from flask import Flask, request, session
        app, result = Flask("notes"), []
        app.secret_key = "a"

        @app.post("/")
        def upload():
            result.extend(["user" in session, request.files["file"].filename if "file" in request.files else None])
            session["user"] = "me"
            result.append(session.get("user"))
            return ""

        app.test_client().post("/", data={"title": "a"})
        app.test_client().post("/", data={"file": (io.BytesIO(b""), "a.pdf")})
    """
    agrees(source, [False, None, "me", False, "a.pdf", "me"])
