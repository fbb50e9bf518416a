"""Choosing the back end. Nothing is touched until a store is first used."""

from docshelf_core.settings import Settings
from docshelf_core.store.base import LAYOUT, Stores


def open_stores(settings: Settings) -> Stores:
    folder = settings.cache_dir / f"store-{LAYOUT}"
    if settings.uses_aws and settings.table and settings.bucket:
        from docshelf_core.store.aws import Service
        from docshelf_core.store.dynamodb import DynamoLocks, DynamoRecords
        from docshelf_core.store.s3 import S3Blobs

        dynamodb = Service("dynamodb", f"DynamoDB table {settings.table}")
        return Stores(
            DynamoRecords(dynamodb, settings.table),
            S3Blobs(settings.bucket, folder / "scratch"),
            DynamoLocks(dynamodb, settings.table),
            remote=True,
        )

    from docshelf_core.store.files import FileBlobs, FileLocks
    from docshelf_core.store.size_limit import DiskSizeLimit
    from docshelf_core.store.sqlite import SqliteRecords

    records = SqliteRecords(folder / "records.sqlite")
    blobs = FileBlobs(folder / "blobs", folder / "scratch")
    return Stores(records, blobs, FileLocks(folder / "locks"), remote=False, size_limit=DiskSizeLimit(records, blobs))
