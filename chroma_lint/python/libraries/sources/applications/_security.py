"""FastAPI's security schemes, as far as they refuse a request that has no credentials."""

import _asgi
import _model
import _web


class _Scheme(_web.Open):
    _header = "authorization"

    def __init__(self, *arguments, auto_error=True, **options):
        self.auto_error = auto_error

    def __call__(self, request: _asgi.Request):
        sent = request.headers.get(self._header)
        if sent:
            return self._credentials(sent)
        if self.auto_error:
            raise Exception("the request has no credentials")


class OAuth2PasswordBearer(_Scheme):
    def _credentials(self, sent):
        return sent.partition(" ")[2]


class HTTPBearer(_Scheme):
    def _credentials(self, sent):
        scheme, _, credentials = sent.partition(" ")
        return _web.Open(scheme=scheme, credentials=credentials)


class HTTPBasic(_Scheme):
    def _credentials(self, sent):
        return _model.unknown("it holds credentials", truth=True)


class APIKeyHeader(_Scheme):
    def __init__(self, *, name, auto_error=True, **options):
        self._header, self.auto_error = name, auto_error

    def _credentials(self, sent):
        return sent
