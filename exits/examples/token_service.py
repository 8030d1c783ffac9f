#!/usr/bin/env python3
"""A stand-in for a token vault, for tokenise.cpp. Its tokens are plain hashes, so they protect nothing.

It listens on the port that it is given, or else on a free one, and logs the port and each request.
"""
import hashlib
import socketserver
import sys


class Tokens(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        tokens = []
        while length := self.rfile.readline():
            tokens.append("tok_" + hashlib.sha256(self.rfile.read(int(length))).hexdigest()[:16] + "\n")
        print(f"request for {len(tokens)}", file=sys.stderr, flush=True)
        self.wfile.write("".join(tokens).encode())


if __name__ == "__main__":
    with socketserver.TCPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0), Tokens) as server:
        print(f"port {server.server_address[1]}", file=sys.stderr, flush=True)
        server.serve_forever()
