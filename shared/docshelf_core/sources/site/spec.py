"""A documentation site, as `docshelf.toml` describes it."""

import re
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import AfterValidator, model_validator

from docshelf_core.options import OneOrMany, WebAddress
from docshelf_core.sources.spec import ConfiguredSpec, Reach, SecretHeaders, site_id

if TYPE_CHECKING:
    from docshelf_core.sources.base import Source
    from docshelf_core.sources.context import SourceContext


def _host(value: str) -> str:
    if not re.fullmatch(r"(?:https?://)?(?:[\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?/?", value.lower()):
        raise ValueError("must be one host, host:port or origin, with no path or wildcard")
    return value.lower().rstrip("/")


class SiteSpec(ConfiguredSpec):
    """A `[[sources]]` table with a web address: an llms.txt, a full text, a single document or just the site."""

    kind: ClassVar[str] = "site"

    url: WebAddress
    full_text_url: WebAddress | None = None
    allow_hosts: Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], OneOrMany] = ()
    headers_from_env: SecretHeaders = {}  # noqa: RUF012 (pydantic copies a default)
    fold_case: bool = False

    @model_validator(mode="before")
    @classmethod
    def _named_after_its_host(cls, table: dict[str, Any]) -> dict[str, Any]:
        return table if "id" in table else table | {"id": site_id(str(table.get("url", "")))}

    def reach(self) -> Reach:
        hosts = [host if "://" in host else f"https://{host}" for host in self.allow_hosts]
        addresses = filter(None, [self.url, self.full_text_url, *hosts])
        return Reach(addresses=tuple(addresses), secret_headers=self.headers_from_env)

    def open(self, context: "SourceContext") -> "Source":
        from docshelf_core.sources.site.source import SiteSource

        return SiteSource(self, context.pages, context.stores.records, context.options.limits.site_pages)
