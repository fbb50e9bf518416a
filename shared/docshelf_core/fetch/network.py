"""The machine's proxy and certificate settings."""

import os
import ssl
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from docshelf_core.errors import SourceError, one_line

_CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


def proxy_for(url: str) -> tuple[str, str]:
    """The proxy's address and the variable that sets it; both empty for a direct connection."""
    parts, proxies = urlsplit(url), getproxies()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    if scheme not in proxies or proxy_bypass(parts.netloc) or proxy_bypass(parts.hostname or ""):
        return "", ""
    proxy = proxies[scheme]
    return proxy if "://" in proxy else f"http://{proxy}", f"{scheme.upper()}_PROXY"


def trusted_authorities() -> ssl.SSLContext:
    """The system's trust store, and whatever the CA variables add."""
    context = _system_context()
    for variable in _CA_VARIABLES:
        path = os.environ.get(variable)
        if path:
            try:
                if variable == "SSL_CERT_DIR" or Path(path).is_dir():
                    context.load_verify_locations(capath=path)
                else:
                    context.load_verify_locations(cafile=path)
            except OSError as error:
                message = f"{variable} must name a file of PEM certificates: {one_line(error.strerror or error)}"
                raise SourceError(message, "unreachable") from None
    return context


def _system_context() -> ssl.SSLContext:
    # Where OpenSSL finds the system's bundle itself, truststore would only read it again for every connection.
    if sys.platform == "linux" and ssl.get_default_verify_paths().cafile:
        return ssl.create_default_context()
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
