"""Decompressing a body, under a size cap that holds all the while."""

import zlib
from collections.abc import Iterable, Iterator

from docshelf_core.errors import SourceError, one_line

_STEP_BYTES = 1 << 18
# Text packs about 5 to 1, and gzip's best is 1,032 to 1. Small bodies may pack as well as they like.
_MOST_RATIO, _SMALL_BYTES = 100, 12_000_000
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class Interrupted(SourceError):
    """A failure that a second attempt may not meet."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message, "unreachable", status)


def too_large(url: str, max_bytes: int) -> SourceError:
    limit = f"{max_bytes // 1_000_000} MB" if max_bytes >= 1_000_000 else f"{max_bytes:,} bytes"
    return SourceError(f"{one_line(url)} is larger than the limit of {limit}", "file")


def decoded(chunks: Iterable[bytes], encoding: str, url: str, max_bytes: int) -> Iterator[bytes]:
    if encoding in {"gzip", "x-gzip", "deflate"}:
        # What arrives is capped too, because a stream can go on for ever and unpack to nothing.
        chunks = _inflated(_capped(chunks, url, max_bytes, slack=_STEP_BYTES), url)
    elif encoding not in {"", "identity"}:
        raise SourceError(f"{one_line(url)} came in the encoding {one_line(encoding)}, which was not asked for", "file")
    return _capped(chunks, url, max_bytes)


def _capped(chunks: Iterable[bytes], url: str, max_bytes: int, slack: int = 0) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        total += len(chunk)
        if total > max_bytes + slack:
            raise too_large(url, max_bytes)
        yield chunk


def _inflated(chunks: Iterable[bytes], url: str) -> Iterator[bytes]:
    stream, received, unpacked = None, 0, 0
    try:
        for chunk in chunks:
            received += len(chunk)
            while chunk:
                if stream is None or stream.eof:  # In gzip, one stream may follow another.
                    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
                step = stream.decompress(chunk, _STEP_BYTES)
                unpacked += len(step)
                if unpacked > max(_SMALL_BYTES, _MOST_RATIO * received):
                    limit = f"the limit of {_MOST_RATIO} times its compressed size"
                    raise SourceError(f"{one_line(url)} is larger than {limit}", "file")
                yield step
                chunk = stream.unused_data if stream.eof else stream.unconsumed_tail
    except zlib.error:
        raise Interrupted(f"{one_line(url)} arrived damaged; try again later") from None
    if stream and not stream.eof:
        raise Interrupted(f"{one_line(url)} was cut short; try again later")
