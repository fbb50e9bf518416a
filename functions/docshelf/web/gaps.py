"""/gaps: the searches that the docs could not answer."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from docshelf.web.access import AccessRules, caller_of
from docshelf.web.refusal import Refusal
from docshelf.workers import on_worker
from docshelf_core.config.loading import project_folder
from docshelf_core.errors import StoreError
from docshelf_core.gaps import GapLog
from docshelf_core.runtime import Runtime


async def list_gaps(runtime: Runtime, access: AccessRules, request: Request) -> Response:
    """Other people's queries are shown only to those who may change things."""
    if not caller_of(request.scope).may_change:
        raise access.refuse_change(request.scope, "Seeing what the docs lack needs this server's token.")
    log = GapLog(runtime.stores, project_folder(runtime.settings))
    try:
        groups = await on_worker(log.by_source)
    except StoreError as error:
        raise Refusal(503, str(error), {"Retry-After": "5"}) from None
    return JSONResponse({"recording": runtime.config.record_gaps, "sources": [group.as_json() for group in groups]})
