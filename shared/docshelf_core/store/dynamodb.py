"""Records and leases in one DynamoDB table, with string keys `pk` and `sk` and the TTL attribute `ttl`.

Actions: GetItem, BatchGetItem, Query, PutItem, UpdateItem, DeleteItem. `docshelf forget` also needs Scan.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from docshelf_core.digests import hex_digest
from docshelf_core.errors import StoreError
from docshelf_core.store.aws import Service
from docshelf_core.store.base import LAYOUT, ROOT, Record, new_record

Item = dict[str, dict[str, Any]]

_ROOTS = f"{LAYOUT}-roots"
_BATCH_KEYS = 100
_LONGEST_KEY = 1000  # A sort key may have 1,024 bytes.
_EMPTY_BATCHES = 4


class DynamoRecords:
    """Each record is one item. Reads are strongly consistent."""

    def __init__(self, service: Service, table: str) -> None:
        self._service = service
        self._table = table

    def get(self, key: str) -> Record | None:
        with self._service.client() as client:
            item = client.get_item(TableName=self._table, Key=_address(key), ConsistentRead=True).get("Item")
        return _record(item) if item else None

    def get_many(self, keys: Sequence[str]) -> dict[str, Record]:
        pending = [_address(key) for key in dict.fromkeys(keys)]
        found: dict[str, Record] = {}
        empty_batches, began = 0, time.monotonic()
        while pending:
            batch, pending = pending[:_BATCH_KEYS], pending[_BATCH_KEYS:]
            with self._service.client() as client:
                answer = client.batch_get_item(RequestItems={self._table: {"Keys": batch, "ConsistentRead": True}})
            found |= _records(answer["Responses"].get(self._table, []))
            left = answer.get("UnprocessedKeys", {}).get(self._table, {}).get("Keys", [])
            empty_batches = empty_batches + 1 if len(left) == len(batch) else 0
            if empty_batches == _EMPTY_BATCHES:
                raise self._service.outage("its reads are being throttled", began)
            if left:
                pending += left
                time.sleep(0.02 * 3**empty_batches)
        return found

    def put(self, key: str, value: bytes, keep_until: float | None = None) -> Record:
        record = new_record(value, keep_until)
        with self._service.client() as client:
            client.put_item(TableName=self._table, Item=_item(key, record))
        return record

    def replace(self, key: str, value: bytes, version: str | None, keep_until: float | None = None) -> Record | None:
        record = new_record(value, keep_until)
        values = {":new": {"S": record.version}} | ({} if version is None else {":old": {"S": version}})
        expected = "attribute_not_exists(pk)" if version is None else "version = :old"
        with self._service.client() as client, suppress(client.exceptions.ConditionalCheckFailedException):
            client.put_item(
                TableName=self._table,
                Item=_item(key, record),
                ConditionExpression=f"{expected} OR version = :new",  # A retry may meet its own first attempt.
                ExpressionAttributeValues=values,
            )
            return record
        return None

    def delete(self, key: str) -> None:
        with self._service.client() as client:
            client.delete_item(TableName=self._table, Key=_address(key))

    def add(self, key: str, amount: int, keep_until: float) -> int:
        with self._service.client() as client:
            answer = client.update_item(
                TableName=self._table,
                Key=_address(key),
                UpdateExpression="SET #key = :key, version = :version, #ttl = :ttl ADD tally :amount",
                ExpressionAttributeNames={"#key": "key", "#ttl": "ttl"},
                ExpressionAttributeValues={
                    ":key": {"S": key},
                    ":version": {"S": os.urandom(8).hex()},
                    ":ttl": _seconds(keep_until),
                    ":amount": {"N": str(amount)},
                },
                ReturnValues="ALL_NEW",
            )
        return int(answer["Attributes"]["tally"]["N"])

    def roots(self) -> dict[str, Record]:
        with self._service.client() as client:
            pages = client.get_paginator("query").paginate(
                TableName=self._table,
                KeyConditionExpression="pk = :roots",
                ExpressionAttributeValues={":roots": {"S": _ROOTS}},
                ConsistentRead=True,
            )
            return _records([item for page in pages for item in page["Items"]])

    def keys(self, prefix: str) -> list[str]:
        with self._service.client() as client:
            pages = client.get_paginator("scan").paginate(
                TableName=self._table,
                ProjectionExpression="#key",
                FilterExpression="begins_with(pk, :layout) AND begins_with(#key, :prefix)",
                ExpressionAttributeNames={"#key": "key"},
                ExpressionAttributeValues={":layout": {"S": LAYOUT}, ":prefix": {"S": prefix}},
                ConsistentRead=True,
            )
            return sorted(item["key"]["S"] for page in pages for item in page["Items"])

    def roots_revision(self) -> bytes:
        return b""

    def purge(self, cutoff: float) -> None:
        """The table's TTL does it."""

    def scrub(self) -> None:
        """No record is on this machine's disk."""


class DynamoLocks:
    """Each lock is a lease: an item that names its holder and when it ends."""

    def __init__(self, service: Service, table: str) -> None:
        self._service = service
        self._table = table

    @contextmanager
    def attempt(self, name: str, seconds: float) -> Iterator[bool]:
        address, holder = _address(name, "lease"), {"S": os.urandom(8).hex()}
        if not self._take(address, holder, seconds):
            yield False
            return
        try:
            yield True
        finally:
            # If it has passed to another holder the condition fails; if the table is down it expires.
            with suppress(StoreError), self._service.client() as client:
                client.delete_item(
                    TableName=self._table,
                    Key=address,
                    ConditionExpression="holder = :holder",
                    ExpressionAttributeValues={":holder": holder},
                )

    def _take(self, address: Item, holder: dict[str, str], seconds: float) -> bool:
        now = time.time()
        ends = now + seconds
        with self._service.client() as client, suppress(client.exceptions.ConditionalCheckFailedException):
            client.put_item(
                TableName=self._table,
                Item={**address, "holder": holder, "ends": {"N": f"{ends:.3f}"}, "ttl": _seconds(ends + 60)},
                ConditionExpression="attribute_not_exists(pk) OR ends < :now OR holder = :holder",
                ExpressionAttributeValues={":now": {"N": f"{now:.3f}"}, ":holder": holder},
            )
            return True
        return False


def _address(key: str, kind: str = "record") -> Item:
    """Roots share a partition, so that one Query lists them. Any other key has its own, and its own throughput."""
    short = key if len(key.encode()) <= _LONGEST_KEY else hex_digest(key)
    if kind == "record" and key.startswith(ROOT):
        return {"pk": {"S": _ROOTS}, "sk": {"S": short}}
    return {"pk": {"S": f"{LAYOUT}/{short}"}, "sk": {"S": kind}}


def _seconds(moment: float) -> dict[str, str]:
    return {"N": str(int(moment))}


def _item(key: str, record: Record) -> Item:
    item = {**_address(key), "key": {"S": key}, "version": {"S": record.version}, "value": {"B": record.value}}
    return item if record.keep_until is None else {**item, "ttl": _seconds(record.keep_until)}


def _record(item: Item) -> Record:
    value = item["value"]["B"] if "value" in item else item["tally"]["N"].encode()
    return Record(value, item["version"]["S"], float(item["ttl"]["N"]) if "ttl" in item else None)


def _records(items: list[Item]) -> dict[str, Record]:
    return {item["key"]["S"]: _record(item) for item in items}
