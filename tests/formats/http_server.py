"""A loopback HTTP server with scripted faults."""

import http.server
import threading
from contextlib import contextmanager, suppress
from hashlib import sha256


class Handler(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        is_faulty = self.server.faults and self.server.faults_affect_head
        self.send_file(fault=self.server.faults[0] if is_faulty else None, has_body=False)

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_file(
            fault=self.server.faults.pop(0) if self.server.faults else None, has_body=True
        )

    def send_file(self, fault, has_body):
        files = self.server.files
        content = files.get(self.path, files.get(self.path.partition("?")[0]))
        if fault == "disconnect":
            return
        if content is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", sha256(content).hexdigest())
        self.end_headers()
        if has_body:
            with suppress(ConnectionError):
                self.wfile.write(content[:4] if fault == "truncate" else content)

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_files(files):
    """Serve `files` by path. Each GET consumes an entry of `server.faults`, if there is one."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = files, [], []
        server.faults_affect_head = True
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
