"""Refusing a request."""

from collections.abc import Mapping

from starlette.responses import JSONResponse

from docshelf_core.errors import BadInput, Busy

SERVER_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32000, -32600, -32603  # These are JSON-RPC's codes.


class Refusal(Exception):
    """Raised anywhere under the gate, which turns it into the response."""

    def __init__(
        self, status: int, message: str, headers: Mapping[str, str] | None = None, code: int = SERVER_ERROR
    ) -> None:
        super().__init__(message)
        self.status, self.headers, self.code = status, headers, code

    def response(self, *, json_rpc: bool) -> JSONResponse:
        error = {"jsonrpc": "2.0", "id": None, "error": {"code": self.code, "message": str(self)}}
        return JSONResponse(error if json_rpc else {"error": str(self)}, self.status, self.headers)


class OverBudget(Busy):
    """It is this client's share that is spent, not the server that is full."""


class NeedsToken(BadInput):
    """A caller without a token asked a tool for something that only others may have."""


def too_busy(error: Busy) -> Refusal:
    return Refusal(429 if isinstance(error, OverBudget) else 503, str(error), {"Retry-After": str(error.retry_after)})
