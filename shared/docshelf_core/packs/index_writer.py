"""Writing a tantivy index: a new one, an update of one, or several as one. Failures are raised as OSError."""

import ctypes
import json
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import tantivy

from docshelf_core.packs import layout

_HEAP_BYTES = 50_000_000
_FEWEST_MERGED = 8  # Tantivy leaves fewer segments than this as they are, and has no call that merges them.
_MANAGED = ".managed.json"  # Tantivy's list of the files that it may delete once no segment needs them.


class IndexWriter:
    """Adds a pack's documents to the index of this name: a new one, or a copy of the one in an `earlier` pack."""

    def __init__(self, pack: Path, name: str, tag: int, earlier: Path | None) -> None:
        self._folder, self._tag = pack / name, tag
        stored = "position" if name == layout.CHUNK_INDEX else "freq"  # Phrases are looked for only in chunks.
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("text", tokenizer_name="whitespace", index_option=stored)
        builder.add_unsigned_field("id", fast=True)
        builder.add_unsigned_field("tag", indexed=True, fast=True)
        self._schema = builder.build()
        if earlier:
            shutil.copytree(earlier / name, self._folder)
        else:
            self._folder.mkdir()
        with _as_os_error():
            self._writer = tantivy.Index(self._schema, str(self._folder)).writer(_HEAP_BYTES, num_threads=1)

    def add(self, stored_id: int, texts: Sequence[str]) -> None:
        document = tantivy.Document()
        document.add_unsigned("id", stored_id)
        document.add_unsigned("tag", self._tag)
        for text in texts:
            document.add_text("text", text)
        with _as_os_error():
            self._writer.add_document(document)

    def delete(self, first_id: int, last_id: int) -> None:
        ids = tantivy.Query.range_query(self._schema, "id", tantivy.FieldType.Unsigned, first_id, last_id)
        with _as_os_error():
            self._writer.delete_documents_by_query(ids)

    def finish(self, numbers: list[int]) -> None:
        """`numbers` gives the page in each slot. It is empty if every page is in the slot of its own number."""
        with _as_os_error():
            self._writer.commit()
            self._writer.wait_merging_threads()
        layout.write_slots(self._folder, {self._tag: numbers})
        _return_freed_memory()


class IndexMerger:
    """Makes one index of several without reading their text again.

    An index is a list of segments, each a few files of its own. Given all of them in one list, tantivy merges them.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._meta: dict[str, object] = {}
        self._segments: list[object] = []
        self._opstamp = 0
        self._slots: dict[int, list[int]] = {}
        folder.mkdir()

    def add(self, index: Path) -> None:
        meta = json.loads((index / layout.INDEX_META).read_bytes())
        self._meta = meta
        self._segments += meta["segments"]
        self._opstamp = max(self._opstamp, meta["opstamp"])
        self._slots |= layout.read_slots(index)
        for segment in meta["segments"]:
            for file in index.glob(segment["segment_id"].replace("-", "") + ".*"):
                shutil.copyfile(file, self._folder / file.name)

    def finish(self) -> None:
        files = [file.name for file in self._folder.iterdir()]
        (self._folder / _MANAGED).write_text(json.dumps(files), encoding="utf-8")
        self._write_meta(self._segments)
        layout.write_slots(self._folder, self._slots)
        with _as_os_error():
            index = tantivy.Index.open(str(self._folder))
            self._merge(index)
            writer = index.writer(_HEAP_BYTES, num_threads=1)
            writer.commit()  # This drops any empty segment that is left.
            writer.wait_merging_threads()
        _return_freed_memory()

    def _merge(self, index: tantivy.Index) -> None:
        """Seven segments take twice as long to search as one, so empty ones make up the number that tantivy merges."""
        index.config_reader("manual")  # The empty segments have no files for a reader to open.
        empty = [{"segment_id": str(uuid.uuid4()), "max_doc": 0, "deletes": None} for _ in range(_FEWEST_MERGED)]
        self._write_meta([*self._segments, *empty])
        writer = index.writer(_HEAP_BYTES, num_threads=1)
        # A commit would drop them before it merged. A new document starts the merge too, and is never committed.
        writer.add_document(tantivy.Document())
        writer.wait_merging_threads()

    def _write_meta(self, segments: list[object]) -> None:
        meta = self._meta | {"segments": segments, "opstamp": self._opstamp}
        (self._folder / layout.INDEX_META).write_text(json.dumps(meta), encoding="utf-8")


def _return_freed_memory() -> None:
    """Glibc keeps what each of tantivy's threads has freed, about 17 MB for every pack written, unless it is asked."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Tantivy reports a failed write as a ValueError."""
    try:
        yield
    except ValueError as error:
        raise OSError(error) from error
