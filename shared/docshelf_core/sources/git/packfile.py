"""Opening a downloaded Git packfile, once it is known to be within the limits."""

import io
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO

from dulwich.object_format import SHA1
from dulwich.pack import OFS_DELTA, REF_DELTA, Pack, PackData, read_pack_header, take_msb_bytes

from docshelf_core.errors import SourceError, one_line
from docshelf_core.job import Job
from docshelf_core.sources.git import checkout
from docshelf_core.sources.git.repository import ObjectReader

MAX_OBJECT_BYTES = 110_000_000  # A little over what the large hosts accept for one file.
MAX_UNPACKED_BYTES = 2_000_000_000
_READ_BYTES = 4096  # Even a bomb inflates to only 4 MB from this.


@contextmanager
def open_packfile(path: Path, job: Job) -> Iterator[ObjectReader]:
    try:
        with path.open("rb") as file:
            _check_limits(file, job)
        with closing(PackData(path, SHA1)) as data:
            data.create_index(str(path.with_suffix(".idx")), progress=lambda *_: job.check())
        with closing(Pack(str(path.with_suffix("")), object_format=SHA1)) as pack:
            yield pack.__getitem__
    except checkout.DAMAGE as error:
        raise SourceError(f"The repository sent a damaged packfile: {one_line(error)}", "unreachable") from None


def _check_limits(file: IO[bytes], job: Job) -> None:
    """dulwich inflates each object whole, at whatever size it claims, so the sizes are read first."""
    _, count = read_pack_header(file.read)
    if count > checkout.MAX_ENTRIES:
        raise checkout.too_large(f"{checkout.MAX_ENTRIES:,} files and folders")
    total = 0
    for _ in range(count):
        job.check()
        size = _skip_object(file)
        total += size
        if size > MAX_OBJECT_BYTES:
            raise checkout.too_large(f"{MAX_OBJECT_BYTES // 10**6} MB in one file")
        if total > MAX_UNPACKED_BYTES:
            raise checkout.too_large(f"{MAX_UNPACKED_BYTES // 10**6:,} MB unpacked")


def _skip_object(file: IO[bytes]) -> int:
    """Read past one object, and give its full size. Stops early if that is past the limit."""
    kind = (take_msb_bytes(file.read)[0][0] >> 4) & 7
    if kind == OFS_DELTA:
        take_msb_bytes(file.read)
    elif kind == REF_DELTA:
        file.read(SHA1.oid_length)
    inflater, start, size = zlib.decompressobj(), b"", 0
    while not inflater.eof and size <= MAX_OBJECT_BYTES:
        compressed = file.read(_READ_BYTES)
        if not compressed:
            raise EOFError("it ends too early")
        piece = inflater.decompress(compressed)
        start, size = (start + piece[:32])[:32], size + len(piece)
    file.seek(-len(inflater.unused_data), io.SEEK_CUR)
    if kind in {OFS_DELTA, REF_DELTA}:
        # A delta starts with the sizes of its base and of its result, at seven bits a byte.
        header = io.BytesIO(start)
        take_msb_bytes(header.read)
        digits = take_msb_bytes(header.read)[0]
        size = max(size, sum((digit & 127) << (7 * place) for place, digit in enumerate(digits)))
    return size
