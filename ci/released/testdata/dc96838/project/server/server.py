"""Serves slow requests, an event stream and a readiness URL. On TERM it drops them all."""
import http.server
import os
import signal
import threading
import time

stopping = threading.Event()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        if self.path == "/events":
            return self.stream()
        time.sleep({"/slow": 60, "/ready": 0}.get(self.path, 0.04))
        self.send_response(503 if stopping.is_set() else 200)
        if stopping.is_set():
            self.send_header("Connection", "close")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"9\r\ndata: 1\n\n\r\n")
        time.sleep(60)

    def log_message(self, *args):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def server_bind(self):
        self.socket.bind(self.server_address)


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
threading.Thread(target=Server(("", 8080), Handler).serve_forever, daemon=True).start()
signal.sigwait([signal.SIGTERM])
stopping.set()
time.sleep(0.1)
os._exit(0)
