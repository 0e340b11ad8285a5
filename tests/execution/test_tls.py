"""A dead peer must not cost a process its other connections."""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Security
from tornado.iostream import SSLIOStream, StreamClosedError

from nbdask.execution import tls


def connected(security):
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("client")["ssl_context"]
    near, far = socket.socketpair()
    with ThreadPoolExecutor(1) as thread:
        peer = thread.submit(client.wrap_socket, far)
        return server.wrap_socket(near, server_side=True), peer.result()


async def error_of_a_healthy_socket(security):
    (doomed, dead), (healthy, living) = connected(security), connected(security)
    dead.close()
    with healthy, living:
        stream = SSLIOStream(doomed)
        stream._ssl_accepting = False  # The handshake is done.
        with pytest.raises(StreamClosedError):
            await stream.write(b"are you there?")
        healthy.setblocking(False)
        with pytest.raises((ssl.SSLWantReadError, BrokenPipeError)) as caught:
            healthy.recv(1)
    return caught.type


def test_a_broken_connection_spares_the_others(monkeypatch):
    security = Security.temporary()
    monkeypatch.setattr(SSLIOStream, "close", tls._close)
    if asyncio.run(error_of_a_healthy_socket(security)) is ssl.SSLWantReadError:
        pytest.skip("this OpenSSL leaves no error behind")
    tls.isolate_errors()
    assert asyncio.run(error_of_a_healthy_socket(security)) is ssl.SSLWantReadError
