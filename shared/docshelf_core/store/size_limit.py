"""How much the embedded store keeps. A laptop may be offline for months, so age alone deletes nothing there."""

from collections import Counter

from docshelf_core.store.files import FileBlobs
from docshelf_core.store.roots import parse_json
from docshelf_core.store.sqlite import SqliteRecords

MAX_BYTES = 4 * 2**30


class DiskSizeLimit:
    """Use renews a record's retention, so the one whose retention ends first is the least recently used.

    What has no retention, such as installed docsets and history, is never deleted and does not count.
    """

    def __init__(self, records: SqliteRecords, blobs: FileBlobs) -> None:
        self._records, self._blobs = records, blobs

    def cutoff(self) -> float:
        blob_sizes = self._blobs.sizes()
        if self._records.file_size() + sum(blob_sizes.values()) <= MAX_BYTES:
            return 0
        sizes = Counter(self._records.sizes_by_retention())
        for key, record in self._records.roots().items():
            if record.keep_until is not None:
                sizes[record.keep_until] += sum(
                    blob_sizes.get(name, 0) for name in parse_json(key, record).get("blobs", ())
                )
        total, cutoff = 0, 0.0
        for keep_until in sorted(sizes, reverse=True):
            total += sizes[keep_until]
            if total > MAX_BYTES:
                return cutoff or keep_until  # The newest stays, however large.
            cutoff = keep_until
        return 0
