"""Keeps a server that listens on every interface in a network of its own.

A small keeper process enters a new network namespace and starts the server there. A socket stays
in the namespace it was made in, so the keeper makes one for each connection and hands it to its
parent. Nothing listens where another program could reach it.
"""

import ctypes
import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from freshmt.engines.phrase.moses.process import Command, ending, start
from freshmt.errors import FreshmtError, InputError

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_NO_NAMESPACE = b"no namespace"
_KEEPER_DEADLINE_S = 30


class IsolatedServer:
    """Runs `command`, with its port as one more argument, until closed or this process dies.

    The file descriptors in `inherited` stay open in it, under the same numbers.
    """

    def __init__(
        self,
        command: Command,
        cwd: Path,
        log: IO[bytes],
        accept_exposure: bool,
        inherited: Sequence[int] = (),
    ) -> None:
        self._lock = threading.Lock()
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(_KEEPER_DEADLINE_S)
        arguments = [os.getpid(), int(accept_exposure), cwd, *command]
        with theirs:
            # In its own session, so that Ctrl-C lets the parent finish its requests first.
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *map(str, arguments)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
                pass_fds=inherited,
            )
        try:
            greeting = self._channel.recv(64)
        except OSError:
            greeting = b""
        if greeting in (b"", _NO_NAMESPACE):
            self.close()
            raise _refusal() if greeting else FreshmtError(f"Cannot start {command[0]}.")
        self.pid, self.port = map(int, greeting.split())

    def connect(self, timeout: float) -> socket.socket:
        with self._lock:
            self._channel.sendall(b"?")
            _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            raise ConnectionResetError("the server has stopped")
        connection = socket.socket(fileno=descriptors[0])
        connection.set_inheritable(False)
        connection.settimeout(timeout)
        try:
            connection.connect(("127.0.0.1", self.port))
        except OSError:
            connection.close()
            raise
        return connection

    def alive(self) -> bool:
        return self._keeper.poll() is None

    def close(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        try:
            self._keeper.wait(_KEEPER_DEADLINE_S)
        except subprocess.TimeoutExpired:
            self._keeper.kill()
            self._keeper.wait()
        with self._lock:
            self._channel.close()


def enter_private_network() -> bool:
    """Move this process, which must have one thread, to a network that has only loopback."""
    if sys.platform != "linux":
        return False
    unshare = ctypes.CDLL(None).unshare
    if unshare(_CLONE_NEWNET) != 0 and unshare(_CLONE_NEWUSER | _CLONE_NEWNET) != 0:
        return False
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return True


def _refusal() -> InputError:
    return InputError(
        "mosesserver listens on every interface, where no API key protects it, and this system "
        "allows no private network namespace to hide it in. Allow unprivileged user namespaces, "
        "or put a firewall around this host and set moses.accept_exposed_server: true."
    )


def _keep(parent: int, accept_exposure: bool, cwd: Path, command: Command) -> None:
    channel = socket.socket(fileno=sys.stdin.fileno())
    if not enter_private_network() and not accept_exposure:
        channel.sendall(_NO_NAMESPACE)
        return
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
    server = start([*command, port], cwd, stdout=subprocess.DEVNULL, close_fds=False)
    channel.sendall(f"{server.pid} {port}".encode())
    threading.Thread(target=_hand_out_sockets, args=(channel, parent, server), daemon=True).start()
    status = server.wait()
    print(f"The server {ending(status)}.", file=sys.stderr)


def _hand_out_sockets(
    channel: socket.socket, parent: int, server: "subprocess.Popen[bytes]"
) -> None:
    # The channel closes when the parent dies, unless a fork of the parent still holds it open.
    channel.settimeout(0.5)
    try:
        while os.getppid() == parent:
            with suppress(TimeoutError):
                if not channel.recv(1):
                    break
                with socket.socket() as fresh:
                    socket.send_fds(channel, [b"!"], [fresh.fileno()])
    finally:
        server.kill()


if __name__ == "__main__":
    _keep(int(sys.argv[1]), sys.argv[2] == "1", Path(sys.argv[3]), sys.argv[4:])
