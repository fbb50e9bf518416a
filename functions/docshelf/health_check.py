"""The container's health check, since the image has no curl. It exits with 0 if `docshelf serve` is alive."""

import os
import sys
from contextlib import closing
from http.client import HTTPConnection

if __name__ == "__main__":
    port = os.environ.get("MCP_HTTP_PORT") or os.environ.get("PORT") or "3000"
    with closing(HTTPConnection("127.0.0.1", int(port), timeout=10)) as connection:
        connection.request("GET", "/health")
        sys.exit(0 if connection.getresponse().status == 200 else 1)
