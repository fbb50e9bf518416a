"""Hashes for keys, names and fingerprints. Stored keys are made of them, so their values must not change."""

import hashlib


def hex_digest(data: str | bytes, length: int = 64) -> str:
    """The first `length` hexadecimal digits of a SHA-256."""
    if isinstance(data, str):
        data = data.encode()
    return hashlib.sha256(data).hexdigest()[:length]


def number_digest(text: str) -> int:
    """A hash of 56 bits, which fits a signed 64-bit integer."""
    return int(hex_digest(text, 14), 16)


def digest(value: object) -> str:
    """A short hash of a plain value, such as a tuple of settings."""
    return hex_digest(repr(value), 16)
