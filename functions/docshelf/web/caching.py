"""Responses that caches understand: validators, compression, and how long an edge may keep them."""

import gzip
import math
import re
import time
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import Response

from docshelf_core.digests import hex_digest

_GZIP_FROM_BYTES = 500
_GZIP = re.compile(r"(?:^|,) ?gzip ?(?:$|,|; ?q=(?:1|0\.0{0,2}[1-9]))", re.IGNORECASE)
_UNDATED_SECONDS = 60  # For an answer that rests on no source, such as the list of installed docsets.
_STALE = "stale-while-revalidate=60, stale-if-error=86400"


def edge_headers(fresh_until: float) -> dict[str, str]:
    """Let a shared cache keep a public answer for as long as it is fresh. Browsers ask each time."""
    seconds = _UNDATED_SECONDS if fresh_until == math.inf else round(fresh_until - time.time())
    if seconds <= 0:
        return {}
    return {"Cache-Control": f"public, max-age=0, s-maxage={seconds}, {_STALE}"}


def validated(request: Request, body: bytes, media_type: str, headers: Mapping[str, str] | None = None) -> Response:
    """The body with a strong ETag, compressed if the caller takes that, or a 304 if the caller has it."""
    compress = len(body) >= _GZIP_FROM_BYTES and _GZIP.search(request.headers.get("accept-encoding", ""))
    digest = hex_digest(body, 32)
    etag = f'"{digest}-gzip"' if compress else f'"{digest}"'
    headers = {**(headers or {}), "ETag": etag, "Vary": "Accept-Encoding"}
    # Tags are compared weakly, since a cache that compresses an answer weakens its tag.
    held = {tag.strip().removeprefix("W/") for tag in ",".join(request.headers.getlist("if-none-match")).split(",")}
    if request.method != "POST" and held & {etag, "*"}:
        return Response(None, 304, headers)
    if compress:
        body, headers["Content-Encoding"] = gzip.compress(body, 4, mtime=0), "gzip"
    return Response(body, 200, headers, media_type)
