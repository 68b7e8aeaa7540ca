"""The fixtures of pytest-django, pytest-flask and pytest-aiohttp."""

import _django
import _django_web
import _model
import pytest


class _SettingsWrapper:
    def __init__(self):
        self.__dict__["_undo"] = []

    def __getattr__(self, name):
        return getattr(_django.settings, name)

    def __setattr__(self, name, value):
        self._undo.insert(0, _model.save_attribute(_django.settings, name))
        setattr(_django.settings, name, value)


@pytest.fixture
def settings():
    wrapper = _SettingsWrapper()
    yield wrapper
    for restore in wrapper._undo:
        restore()


@pytest.fixture(scope="session", autouse=True)
def django_test_environment():
    _django.setup()


@pytest.fixture
def client(request):
    if _django.settings_module() is not None:
        return _django_web.Client()
    return request.getfixturevalue("app").test_client()


admin_client = pytest.fixture(client.__wrapped__, name="admin_client")
async_client = pytest.fixture(client.__wrapped__, name="async_client")


def _started(kind):
    import _aiohttp

    started = []

    def start(application, **options):
        started.append(getattr(_aiohttp, kind)(application, **options).start_server())
        return started[-1]

    yield start
    for each in started:
        each.close()


aiohttp_client = pytest.fixture(lambda: _started("TestClient"), name="aiohttp_client")
aiohttp_server = pytest.fixture(lambda: _started("TestServer"), name="aiohttp_server")
