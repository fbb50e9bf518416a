"""Checking the access tokens of an OpenID issuer. docshelf issues none itself."""

import json
import logging
import time
from dataclasses import dataclass, replace
from typing import Any

import jwt

from docshelf.web.settings import HttpSettings, is_secure_address
from docshelf.workers import on_worker
from docshelf_core.errors import Busy, SourceError, one_line
from docshelf_core.fetch.access import Access, origin_of
from docshelf_core.fetch.cache import Cached, PageCache
from docshelf_core.fetch.response import Response
from docshelf_core.job import Job

log = logging.getLogger(__name__)

# Only signatures that need the issuer's private key. With HMAC, its published key would be enough to sign.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_GROUP_CLAIMS = ("groups", "roles", "cognito:groups")
_CLOCK_SKEW_SECONDS = 5
_FRESH_SECONDS = 3600  # A key that the issuer withdraws is believed for this long at most.
_ASK_AGAIN_SECONDS = 5  # Forged tokens cannot make a process ask the issuer more often than this.
_FETCH_SECONDS = 8
_MOST_BYTES = 1_000_000


class InvalidToken(Exception):
    """The message says why. It quotes nothing from the token, so it can go in a header."""


@dataclass(frozen=True)
class User:
    """Whom a valid token stands for."""

    subject: str
    scopes: frozenset[str]
    groups: frozenset[str]

    def has(self, scope: str | None, group: str | None) -> bool:
        """Whether the user has each of the two that is required."""
        return (scope is None or scope in self.scopes) and (group is None or group in self.groups)


class Issuer:
    """The configured issuer. Its keys come through the page cache, which all instances share."""

    def __init__(self, settings: HttpSettings, pages: PageCache, fresh_seconds: float) -> None:
        assert settings.issuer and settings.audience
        self._url = settings.issuer.rstrip("/")
        # Issuers and clients differ on whether an address ends in a slash.
        self._audiences = [settings.audience.rstrip("/"), settings.audience.rstrip("/") + "/"]
        self._pages = pages
        self._fresh_seconds = max(_ASK_AGAIN_SECONDS, min(fresh_seconds, _FRESH_SECONDS))
        self._keys: list[jwt.PyJWK] = []
        self._fresh_until = 0.0
        self._ask_again_at = 0.0

    async def user_of(self, token: str) -> User:
        """Raises InvalidToken, or SourceError if the issuer's keys cannot be had."""
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, RecursionError):
            raise InvalidToken("The token is neither this server's own nor a JWT.") from None
        if header.get("alg") not in _ALGORITHMS:
            raise InvalidToken("The token is not signed with a private key.")
        began = time.time()
        if began >= self._fresh_until:
            await on_worker(lambda: self._load_keys(self._job(began - self._fresh_seconds)))
        claims = self._verified_claims(token, header)
        if claims is None and began >= self._ask_again_at:
            # The issuer may have changed its keys since they were fetched.
            self._ask_again_at = began + _ASK_AGAIN_SECONDS
            await on_worker(lambda: self._load_keys(self._job(began)))
            claims = self._verified_claims(token, header)
        if claims is None:
            raise InvalidToken("None of the issuer's keys signed the token.")
        return _user(claims)

    def renew_keys(self, job: Job) -> None:
        """Confirm the keys before they expire, so that no caller waits for the issuer."""
        try:
            self._load_keys(self._job(max(job.fresh_after, time.time() - self._fresh_seconds / 2)))
        except (SourceError, Busy) as error:
            log.error("Cannot load the issuer's keys: %s", error)

    def _verified_claims(self, token: str, header: dict[str, Any]) -> dict[str, Any] | None:
        """None if no key fits the signature."""
        for key in self._keys:
            if key.key_id and header.get("kid", key.key_id) != key.key_id:
                continue
            try:
                return jwt.decode(
                    token,
                    key.key,
                    algorithms=_algorithms_of(key),
                    audience=self._audiences,
                    issuer=[self._url, self._url + "/"],
                    leeway=_CLOCK_SKEW_SECONDS,
                    options={"require": ["exp", "iss", "aud"], "verify_iat": False},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidAlgorithmError, jwt.InvalidKeyError):
                continue
            except jwt.ExpiredSignatureError:
                raise InvalidToken("The token has expired.") from None
            except jwt.InvalidAudienceError:
                raise InvalidToken("The token is for another audience.") from None
            except jwt.InvalidIssuerError:
                raise InvalidToken("The token is from another issuer.") from None
            except jwt.MissingRequiredClaimError as error:
                raise InvalidToken(f"The token lacks the claim {error.claim}.") from None
            except jwt.PyJWTError:
                raise InvalidToken("The token is malformed, or not valid yet.") from None
        return None

    def _job(self, fresh_after: float) -> Job:
        return replace(Job.lasting(_FETCH_SECONDS, 0), fresh_after=fresh_after)

    def _load_keys(self, job: Job) -> None:
        address = self._metadata(job).get("jwks_uri")
        if not isinstance(address, str) or not is_secure_address(address):
            raise SourceError(f"The issuer {self._url} gives no https address as its jwks_uri", "file")
        file = self._fetch(address, job)
        try:
            keys = jwt.PyJWKSet.from_json(file.text).keys
        except jwt.PyJWTError as error:
            raise SourceError(f"{one_line(address)} holds no usable keys: {one_line(error)}", "file") from None
        self._keys = [key for key in keys if key.public_key_use in (None, "sig")]
        # While the issuer is down its last keys are used, and it is asked again only now and then.
        self._fresh_until = max(file.checked_at + self._fresh_seconds, time.time() + _ASK_AGAIN_SECONDS)

    def _metadata(self, job: Job) -> dict[str, Any]:
        """From OpenID's discovery address, or else from OAuth's (RFC 8414)."""
        try:
            file = self._fetch(f"{self._url}/.well-known/openid-configuration", job)
        except SourceError as error:
            if error.status != 404:
                raise
            path = "".join(self._url.split("/", 3)[3:])
            address = f"{origin_of(self._url)}/.well-known/oauth-authorization-server/{path}"
            file = self._fetch(address.rstrip("/"), job)
        metadata: dict[str, Any] = json.loads(file.text)
        if str(metadata.get("issuer")).rstrip("/") != self._url:
            named = one_line(metadata.get("issuer"))
            raise SourceError(f"The issuer calls itself {named}; set DOCSHELF_OAUTH_ISSUER to exactly that", "file")
        return metadata

    def _fetch(self, url: str, job: Job) -> Cached:
        return self._pages.get(url, Access(frozenset({origin_of(url)}), setting=""), job, _json_text, _MOST_BYTES)


def _json_text(response: Response) -> str:
    """Refusing anything but a JSON object keeps an error page from replacing the stored keys."""
    try:
        return json.dumps({**json.loads(response.body)})
    except (ValueError, TypeError, RecursionError):
        raise SourceError(f"{one_line(response.url)} is not a JSON object", "file") from None


def _algorithms_of(key: jwt.PyJWK) -> list[str]:
    if key.key_type == "RSA":  # Such a key often names no algorithm, and suits several.
        return [name for name in _ALGORITHMS if name.startswith(("RS", "PS"))]
    return [name for name in _ALGORITHMS if name == key.algorithm_name]


def _user(claims: dict[str, Any]) -> User:
    scopes = [scope for name in ("scope", "scp") for text in _texts(claims.get(name)) for scope in text.split()]
    groups = [group for name in _GROUP_CLAIMS for group in _texts(claims.get(name))]
    return User(str(claims.get("sub") or claims.get("client_id") or ""), frozenset(scopes), frozenset(groups))


def _texts(claim: object) -> list[str]:
    """Issuers write a claim as one text or as a list."""
    values = claim if isinstance(claim, list) else [claim]
    return [value for value in values if isinstance(value, str)]
