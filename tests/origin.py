"""A documentation site on loopback, with validators, a request log and faults to order."""

import gzip
import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TYPES = {"md": "text/markdown", "mdx": "text/markdown", "txt": "text/plain", "json": "application/json"}


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)  # an empty value leaves a header out
    delay: float = 0
    cut: bool = False


@dataclass
class Hit:
    path: str
    status: int
    headers: dict


class Origin(ThreadingHTTPServer):
    """`files` maps a path (or "*") to text, bytes, a Reply, or a function that writes to the handler itself."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, files=None, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files: dict[str, str | bytes | Reply | Callable] = dict(files or {})
        self.log: list[Hit] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose

    def statuses(self, path=None):
        return [hit.status for hit in self.log if path in (None, hit.path)]

    def publish(self, pages, root="/", full_text=True):
        """Serve {"guide/start": "# Title\\n..."} as page files, llms.txt and llms-full.txt. Returns the index's URL."""
        index, full = ["# Test site\n\n## Docs\n"], []
        for name, text in pages.items():
            heading, _, body = text.partition("\n")
            self.files[f"{root}{name}.md"] = text
            index.append(f"- [{heading.lstrip('# ')}]({root}{name}.md)")
            full.append(f"{heading}\nSource: {self.url}{root}{name}\n{body}\n")
        self.files[f"{root}llms.txt"] = "\n".join(index) + "\n"
        if full_text:
            self.files[f"{root}llms-full.txt"] = "\n".join(full)
        return f"{self.url}{root}llms.txt"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        reply = self.server.files.get("*", self.server.files.get(path, Reply("Not found", 404)))
        if callable(reply):
            self.server.log.append(Hit(path, 0, dict(self.headers)))
            self.close_connection = True
            reply(self)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        status, body = reply.status, reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": TYPES.get(path.rpartition(".")[2], "text/html"), **reply.headers}
        if status == 200:
            headers.setdefault("ETag", f'"{hashlib.sha256(body).hexdigest()[:16]}"')
            asked = {"ETag": self.headers["If-None-Match"], "Last-Modified": self.headers["If-Modified-Since"]}
            validator = "ETag" if asked["ETag"] else "Last-Modified"
            if asked[validator] and asked[validator] == headers.get(validator):
                status, body = 304, b""
            elif "gzip" in self.headers.get("Accept-Encoding", "") and "Content-Encoding" not in headers:
                body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
        self.server.log.append(Hit(path, status, dict(self.headers)))
        time.sleep(reply.delay)
        self.send_response(status)
        if status != 304:
            headers.setdefault("Content-Length", str(len(body)))
        for name, value in headers.items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)
        self.close_connection |= reply.cut

    do_POST = do_GET

    def log_message(self, *_):
        pass
