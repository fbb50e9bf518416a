"""Finding a text wherever the cache may have it."""

import io
import zipfile
import zlib
from contextlib import suppress

from docshelf_core.settings import Settings
from docshelf_core.store.opening import open_stores


def readings(data):
    """Some bytes, and all that is compressed in them."""
    yield data
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield from map(archive.read, archive.namelist())
    start = data.find(b"\x78\x5e")
    while start >= 0:
        with suppress(zlib.error):
            yield zlib.decompressobj().decompress(data[start : start + 10_000])
        start = data.find(b"\x78\x5e", start + 1)


def places_with(word):
    """Every file of the cache folder, record and blob that has a word."""
    stores = open_stores(Settings.load())
    stored = {str(file): file.read_bytes() for file in Settings.load().cache_dir.rglob("*") if file.is_file()}
    if stores.remote:
        stored |= {key: record.value for key, record in stores.records.get_many(stores.records.keys("")).items()}
        for name in stores.blobs.names():
            with stores.blobs.local_file(name) as file:
                stored[name] = file.read_bytes()
    return [place for place, data in stored.items() if any(word.encode() in each for each in readings(data))]
