"""The page cache's decisions, as pure functions of what is stored, what was answered and the clock."""

from typing import NamedTuple

from docshelf_core.errors import SourceError
from docshelf_core.fetch.response import Response, Validators
from docshelf_core.settings import RETENTION_SECONDS

REFRESH_SECONDS = 5.0  # A caller waits this long before it gets the stale copy.
REFUSAL_SECONDS = 60.0
OUTAGE_SECONDS = 30.0
CLOCK_SKEW_SECONDS = 5.0  # Machines that share a store may disagree by this much.
TRUST_DATE_SECONDS = 86400  # A file that has only a date is downloaded again after this long.
TRUST_LISTED_DATE_SECONDS = 7 * 86400  # A file whose date in a sitemap stays the same is revalidated after this long.
LOSS_SECONDS = 86400  # A large loss of text is believed once it has lasted this long.
_RENEWAL_SECONDS = 7 * 86400  # A text is kept this much longer than promised, so that it is seldom written again.


class FileRecord(NamedTuple):
    """All that is known about a fetched file, apart from its text. It is stored, so a new field needs a default."""

    url: str  # After redirects.
    digest: str
    etag: str
    last_modified: str
    checked_at: float
    changed_at: float | None = None
    chunks: int = 0
    kept_until: float = 0  # It is 0 while the text is not in the store.
    asked_url: str = ""
    downloaded_at: float = 0
    private_address: bool = False  # It came from a loopback or private address.
    denied: bool = False  # The site has since refused the credential that fetched it.
    version: int = 0  # Of the decoder that made its text.
    listed_date: str = ""  # Its date in a sitemap when it was last checked.
    loss_seen_at: float = 0  # Since when the site has given a text that is not believed yet.


class RecentFailure(NamedTuple):
    """A failed request, which is not repeated for a while."""

    error: SourceError
    until: float
    had_copy: bool
    only_slow: bool


def check_time(record: FileRecord, now: float) -> float:
    """A time in the future came from a wrong clock, and counts as long ago."""
    return 0 if record.checked_at > now + CLOCK_SKEW_SECONDS else record.checked_at


def is_fresh(record: FileRecord, fresh_after: float, now: float, listed_date: str = "") -> bool:
    if listed_date and record.listed_date:
        if listed_date != record.listed_date:
            return False
        fresh_after = min(fresh_after, now - TRUST_LISTED_DATE_SECONDS)
    return not record.denied and check_time(record, now) >= max(fresh_after, 1)


def newer(first: FileRecord | None, second: FileRecord | None, now: float) -> FileRecord | None:
    """The one that was checked last. The first wins a tie."""
    return max(filter(None, (first, second)), key=lambda record: check_time(record, now), default=None)


def validators(record: FileRecord, now: float) -> Validators | None:
    """A server that compares dates answers 304 after a rollback too, so a date alone is trusted only for a while."""
    if record.etag or 0 <= now - record.downloaded_at < TRUST_DATE_SECONDS:
        return Validators(record.url, record.etag, record.last_modified)
    return None


def confirmed(record: FileRecord, response: Response, now: float) -> FileRecord:
    """The record after a 304."""
    return record._replace(
        etag=response.etag or record.etag,
        checked_at=now,
        changed_at=record.changed_at and min(record.changed_at, now),
        denied=False,
        loss_seen_at=0,
    )


def downloaded(previous: FileRecord | None, asked_url: str, response: Response, digest: str, now: float) -> FileRecord:
    """The record after a good 200."""
    record = FileRecord(response.url, digest, response.etag, response.last_modified, now)
    record = record._replace(asked_url=asked_url, downloaded_at=now, private_address=response.private_address)
    if previous is None:
        return record
    if previous.digest != digest:
        return record._replace(changed_at=now)
    return record._replace(changed_at=previous.changed_at, chunks=previous.chunks, kept_until=previous.kept_until)


def needs_renewal(record: FileRecord, now: float) -> bool:
    return record.kept_until < now + RETENTION_SECONDS


def retention(now: float) -> float:
    return now + RETENTION_SECONDS + _RENEWAL_SECONDS


def remembered_until(error: SourceError, now: float) -> float:
    return now + (REFUSAL_SECONDS if error.kind == "file" else OUTAGE_SECONDS)


def still_applies(failure: RecentFailure, now: float, *, patient: bool) -> bool:
    """A job that can wait tries again a site that was only too slow for a caller."""
    return now < failure.until and not (patient and failure.only_slow)
