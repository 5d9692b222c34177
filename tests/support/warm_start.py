"""Starts a process of tokviz by forking a server that has done the imports already.

The imports take most of a short command's time. The fork is still a process of its own, with the
caller's streams, folder and environment. A test of signals or of imports must start Python itself.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from select import select
from threading import Lock, Thread

# What the caller starts. It hands its streams to the server, and ends as the fork does.
_CLIENT = """
import json, os, socket, sys
server = socket.socket(socket.AF_UNIX)
server.connect(sys.argv[1])
socket.send_fds(server, [b"."], [0, 1, 2])
server.sendall(json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
os._exit(server.recv(1)[0])
"""
_starting = Lock()


def command(python_command):
    """Gives the twin of `[sys.executable, "-m", MODULE, ...]` or of `[sys.executable, SCRIPT]`."""
    if sys.platform != "linux":  # elsewhere, a fork of a process with Qt is not safe
        return python_command
    with _starting:
        return _through(_server_address(), python_command[1:])


def _through(address, arguments):
    return [sys.executable, "-I", "-S", "-c", _CLIENT, address, *map(str, arguments)]


@cache
def _server_address():
    folder = tempfile.TemporaryDirectory()
    address = f"{folder.name}/server"
    server = subprocess.Popen(
        [sys.executable, "-m", __name__, address],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,  # forks keep the kind of stream, and a pipe suits any use
    )
    atexit.register(folder.cleanup)
    atexit.register(server.communicate)
    first_line = server.stdout.readline()
    assert first_line == b"ready\n", first_line + server.communicate()[0]
    return address


def _import_tokviz(address):
    from tokviz.ui.jobs.worker_process import WorkerProcess

    for package in map(import_module, ("tokviz.cli", "tokviz.report", "tokviz.ui.views")):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    import_module("tokviz.ui.app")
    start = WorkerProcess.start

    def start_warm(process, _python, arguments):
        python, *words = _through(address, [each for each in arguments if each != "-P"])
        start(process, python, words)

    WorkerProcess.start = start_warm
    gc.freeze()


def _serve(address):
    """Returns only in a fork, with the connection to its client."""
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        while sys.stdin not in select([listener, sys.stdin], [], [])[0]:
            client, _ = listener.accept()
            if not os.fork():
                return client
            client.close()
            os.waitpid(-1, os.WNOHANG)  # for a fork that has ended
    sys.exit()


def _watch(client, child):
    """Tells the client how the child ends, and ends the child if the client is killed."""

    def end_with_client():
        client.recv(1)
        with suppress(ProcessLookupError):
            os.kill(child, signal.SIGKILL)

    Thread(target=end_with_client, daemon=True).start()
    try:
        client.sendall(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))
    finally:
        os._exit(0)


def _run_for(client):
    _, streams, _, _ = socket.recv_fds(client, 1, 3)
    with client.makefile("rb") as request:
        arguments, folder, environment = json.loads(request.readline())
    if child := os.fork():
        for stream in streams:
            os.close(stream)
        _watch(client, child)
    client.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    _import_tokviz(sys.argv[1])
    _run_for(_serve(sys.argv[1]))
