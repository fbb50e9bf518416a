"""The options of `docshelf.toml` that sources read, and the types that its tables share."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, model_validator

from docshelf_core.errors import SourceError, one_line

SECRET_PREFIX = "DOCSHELF_SECRET_"
DEPENDENCIES = "*"  # In the list of `packages`, it stands for the project's direct dependencies.
PACKAGE_NAME = re.compile(
    r"(?:(?P<ecosystem>pypi|npm):)?(?P<name>(?:@[\w.~-]+/)?\w[\w.~-]{0,213})(?:@(?P<version>\w[\w.+!-]{0,99}))?",
    re.ASCII | re.IGNORECASE,
)


def _web_address(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in {"http", "https"} or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// address; a folder goes in `path`")
    if "@" in parts.netloc:
        raise ValueError("must not hold credentials; use `headers_from_env`")
    return parts._replace(netloc=parts.netloc.lower(), fragment="").geturl()


def _secret_name(value: str) -> str:
    # A cloned project's docshelf.toml must not be able to send any other variable to its own host.
    if not re.fullmatch(SECRET_PREFIX + r"\w+", value):
        raise ValueError(f"must be the name of an environment variable that starts with {SECRET_PREFIX}")
    return value


def _package_id(value: str) -> str:
    """As the id of the package's source spells it, without a version."""
    if not value:
        return value
    found = PACKAGE_NAME.fullmatch(value)
    if not found or not found["ecosystem"]:
        raise ValueError("must be pypi:NAME or npm:NAME")
    if found["ecosystem"].lower() == "pypi":
        return "pypi:" + re.sub(r"[-_.]+", "-", found["name"]).lower()
    return f"npm:{found['name']}"


def _packages(value: Any) -> bool | tuple[str, ...]:
    if isinstance(value, bool):
        return value
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        raise ValueError('must be true, false, or a list such as ["pypi:httpx", "npm:zod@4.1.5"]')
    for name in names:
        if not isinstance(name, str) or not (name == DEPENDENCIES or PACKAGE_NAME.fullmatch(name.strip())):
            raise ValueError(f'"{one_line(name)}" is not pypi:NAME or npm:NAME, with an optional @VERSION')
    return tuple(name.strip() for name in names)


SecretName = Annotated[str, AfterValidator(_secret_name)]
PackageId = Annotated[str, AfterValidator(_package_id)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Words = Annotated[tuple[str, ...], OneOrMany]


class Table(BaseModel):
    """A table of `docshelf.toml`. It refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True)


class Limits(Table):
    """The `[limits]` table."""

    rate_units_per_minute: int = Field(300, ge=1)
    uncached_pages_per_minute: int = Field(120, ge=1)
    builds_per_minute: int = Field(20, ge=1)  # The packages that a client may have built.
    concurrent_requests: int = Field(32, ge=1)
    concurrent_requests_per_client: int = Field(4, ge=1)
    slow_requests: int = Field(128, ge=0, le=192)  # These wait on a site, and have handed their slots on.
    queued_requests: int = Field(64, ge=0)
    queued_requests_per_client: int = Field(4, ge=0)
    body_bytes: int = Field(256 * 1024, ge=1024)
    site_pages: int = Field(5000, ge=1)  # Pages that are fetched one by one, where no full text has them.


class IndexSetting(Table):
    """A package index in `[registries]`. It may be written as just its address."""

    url: WebAddress
    authorization_from_env: SecretName | None = None  # The variable that holds the value of its Authorization header.

    @model_validator(mode="before")
    @classmethod
    def _from_address(cls, value: Any) -> Any:
        return {"url": value} if isinstance(value, str) else value


class Registries(Table):
    """The `[registries]` table. An index here takes the place of those that pip, uv and npm are set to use."""

    pypi: IndexSetting | None = None
    npm: IndexSetting | None = None


class Options(Table):
    """The part of the configuration that sources may read."""

    devdocs: bool = True
    docsets: Words = ()
    packages: Annotated[bool | tuple[str, ...], BeforeValidator(_packages)] = False
    package_downloads: bool = True  # If false, only installed packages are read, and no index is asked.
    registries: Registries = Field(default_factory=lambda: Registries.model_validate({}))
    limits: Limits = Field(default_factory=lambda: Limits.model_validate({}))
    _untrusted_registries: dict[str, str] = PrivateAttr(default_factory=dict)  # The advice for each ecosystem.

    @property
    def serves_dependencies(self) -> bool:
        """Whether the project's direct dependencies join unscoped searches."""
        return self.packages if isinstance(self.packages, bool) else DEPENDENCIES in self.packages

    @property
    def named_packages(self) -> tuple[str, ...]:
        """The packages that join them by name."""
        if isinstance(self.packages, bool):
            return ()
        return tuple(name for name in self.packages if name != DEPENDENCIES)

    def registry(self, ecosystem: str) -> IndexSetting | None:
        """The index that is set for "pypi" or "npm". Raises SourceError while it awaits trust: ask no other then."""
        if ecosystem in self._untrusted_registries:
            raise SourceError(self._untrusted_registries[ecosystem], "file")
        found: IndexSetting | None = getattr(self.registries, ecosystem)
        return found
