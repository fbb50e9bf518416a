"""Blobs in an S3 bucket.

Actions: GetObject, PutObject, DeleteObject, and ListBucket, without which a missing blob is a 403.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from docshelf_core.store.aws import Service
from docshelf_core.store.base import LAYOUT
from docshelf_core.store.disk import reporting, scratch

_PREFIX = f"{LAYOUT}/"
_LARGE_BYTES = 16 << 20  # S3 may take a while to confirm these, and only long builds make them.


class S3Blobs:
    """Each blob is one object. A reader downloads it into a scratch folder."""

    def __init__(self, bucket: str, scratch_folder: Path) -> None:
        self._service = Service("s3", f"S3 bucket {bucket}")
        self._large_uploads = Service("s3", f"S3 bucket {bucket}", timeout_factor=15)
        self._bucket = bucket
        self._scratch = scratch_folder

    def put(self, name: str, file: Path) -> None:
        with reporting(file.parent), file.open("rb") as body:
            service = self._large_uploads if file.stat().st_size > _LARGE_BYTES else self._service
            with service.client() as client:
                client.put_object(Bucket=self._bucket, Key=_PREFIX + name, Body=body)

    @contextmanager
    def local_file(self, name: str) -> Iterator[Path | None]:
        with scratch(self._scratch) as folder:
            yield self._download(name, folder / name)

    def delete(self, name: str) -> None:
        with self._service.client() as client:
            client.delete_object(Bucket=self._bucket, Key=_PREFIX + name)

    def release(self, name: str) -> None:
        """Other instances use it until they next read the root that named it."""

    def names(self) -> list[str]:
        with self._service.client() as client:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=_PREFIX)
            return [entry["Key"].removeprefix(_PREFIX) for page in pages for entry in page.get("Contents", [])]

    def _download(self, name: str, file: Path) -> Path | None:
        with reporting(self._scratch), self._service.client() as client, suppress(client.exceptions.NoSuchKey):
            answer = client.get_object(Bucket=self._bucket, Key=_PREFIX + name)
            with closing(answer["Body"]) as body, file.open("wb") as copy:
                shutil.copyfileobj(body, copy, 1 << 20)
            return file
        return None
