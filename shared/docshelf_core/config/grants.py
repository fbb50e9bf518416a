"""What a found docshelf.toml asks for beyond public documentation, and the configuration without what awaits trust."""

import socket
from collections.abc import Collection
from pathlib import Path
from urllib.parse import urlsplit

from docshelf_core.config.schema import Config
from docshelf_core.fetch.access import is_private_host, origin_of
from docshelf_core.options import IndexSetting, Limits
from docshelf_core.project.trust import Grant, Trust, index_grant
from docshelf_core.sources.spec import ConfiguredSpec

_ASKER = "docshelf.toml"


def config_grants(config: Config, project: Path) -> list[Grant]:
    """All that a file asks for. Host names are resolved, so this is for commands and not for a call."""
    grants = [grant for spec in config.sources for grant in source_grants(spec, project, resolve=True)]
    return [*grants, *_registry_grants(config).values(), *_limit_grants(config.limits).values()]


def source_grants(spec: ConfiguredSpec, project: Path, *, resolve: bool = False) -> list[Grant]:
    """What a source needs. Without `resolve`, a name counts as public, and `public_only` holds it to that."""
    reach = spec.reach()
    paths = [path.resolve() for path in reach.paths]
    grants = [Grant(f"read {path}") for path in paths if not path.is_relative_to(project)]
    hosts = [urlsplit(address).hostname or "" for address in reach.addresses]
    if any(map(is_private_host, hosts)) or (resolve and any(map(_resolves_to_private, reach.addresses))):
        grants += _address_grants(spec)
    for variable in reach.secret_headers.values():
        grants.append(Grant(f"send the secret {variable} to {_origin(reach.addresses[0])}"))
    return grants


def as_trusted(spec: ConfiguredSpec, trust: Trust, about_to_give: Collection[Grant] = ()) -> ConfiguredSpec:
    """A found source, kept to public addresses unless each of its hosts may be private."""
    if trust.waiting(grant for grant in _address_grants(spec) if grant not in about_to_give):
        return spec.model_copy(update={"public_only": True})
    return spec


def without_untrusted(config: Config, trust: Trust) -> Config:
    """A found file's configuration. What awaits trust is left out, with the advice."""
    sources, left_out = [], {}
    for spec in config.sources:
        waiting = trust.waiting(source_grants(spec, trust.project))
        if waiting:
            left_out[spec.id] = f"It is left out, because {trust.advice(waiting, _ASKER)}"
        else:
            sources.append(as_trusted(spec, trust))

    registries = _advice_for_waiting(_registry_grants(config), trust)
    limits = _advice_for_waiting(_limit_grants(config.limits), trust)
    kept = config.model_copy(
        update={
            "sources": tuple(sources),
            "registries": config.registries.model_copy(update=dict.fromkeys(registries)),
            "limits": Limits.model_validate(config.limits.model_dump(exclude=set(limits))),
        }
    )
    kept._left_out = left_out
    kept._untrusted_registries = registries
    kept._warnings = (*registries.values(), *limits.values())
    return kept


def _advice_for_waiting(grants: dict[str, Grant], trust: Trust) -> dict[str, str]:
    return {key: trust.advice([grant], _ASKER) for key, grant in grants.items() if not trust.allows(grant)}


def _address_grants(spec: ConfiguredSpec) -> list[Grant]:
    """One for each of its hosts, because `public_only` is lifted for all of them at once."""
    return [Grant(f"connect to {_origin(address)}, even at a private address") for address in spec.reach().addresses]


def _origin(address: str) -> str:
    return origin_of(address) or address


def _resolves_to_private(address: str) -> bool:
    from docshelf_core.fetch.network import proxy_for

    proxy, _ = proxy_for(address)
    if proxy:  # The proxy resolves the name, and docshelf never sees the result.
        return False
    try:
        found = socket.getaddrinfo(urlsplit(address).hostname, None)
    except (OSError, UnicodeError):
        return False
    return any(is_private_host(str(socket_address[0])) for *_, socket_address in found)


def _registry_grants(config: Config) -> dict[str, Grant]:
    registries: dict[str, IndexSetting | None] = dict(config.registries)
    return {
        ecosystem: index_grant(registry.url, registry.authorization_from_env or "")
        for ecosystem, registry in registries.items()
        if registry
    }


def _limit_grants(limits: Limits) -> dict[str, Grant]:
    """A lower limit is a tighter guard, and needs no trust."""
    return {
        key: Grant(f"raise the limit {key} to {value}")
        for key, value in limits
        if value > Limits.model_fields[key].default
    }
