"""Starts a process of tokviz by forking a server that has done the imports already.

The imports take most of a short command's time. The fork is still a process of its own, with the
caller's streams, folder and environment. It is passed SIGTERM and SIGKILL. A test of other signals
or of imports must start Python itself.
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
import json, os, signal, socket, sys
server = socket.socket(socket.AF_UNIX)
signal.signal(signal.SIGTERM, lambda number, _: server.send(bytes([number])))
server.connect(sys.argv[1])
socket.send_fds(server, [b"."], [0, 1, 2])
server.sendall(json.dumps([sys.argv[2:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
status = int(server.recv(8))
if status < 0:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.kill(os.getpid(), -status)
os._exit(status)
"""
_starting = Lock()


def command(python_command):
    """Gives the twin of `[sys.executable, "-m", MODULE, ...]` or of `[sys.executable, SCRIPT]`."""
    if sys.platform != "linux":  # elsewhere, a fork of a process with Qt is not safe
        return python_command
    with _starting:
        return _through(_server_address(), python_command[1:])


def start_workers_warm(patch):
    """Has the window in this process fork its workers from the server."""
    from tokviz.ui.jobs.worker_process import WorkerProcess

    if sys.platform == "linux":
        patch.setattr(WorkerProcess, "start", _warm(WorkerProcess.start, _server_address()))


def _warm(start, address):
    def start_warm(process, _python, arguments):
        python, *words = _through(address, [each for each in arguments if each != "-P"])
        start(process, python, words)

    return start_warm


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
    from tokviz.engine.kernel import cache as kernel_cache
    from tokviz.engine.kernel import compiling
    from tokviz.ui.jobs.worker_process import WorkerProcess

    for package in map(
        import_module, ("tokviz.api", "tokviz.cli", "tokviz.report", "tokviz.ui.views")
    ):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for name in ("tokviz.ui.app", "tokenizers", "ml_dtypes"):
        import_module(name)
    if kernel_cache.is_sound():
        compiling.load()
    WorkerProcess.start = _warm(WorkerProcess.start, address)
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
    """Tells the client how the child ends, and passes it the client's signals."""

    def pass_signals():
        with suppress(ProcessLookupError):
            while number := client.recv(1):
                os.kill(child, number[0])
            os.kill(child, signal.SIGKILL)

    Thread(target=pass_signals, daemon=True).start()
    try:
        client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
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
    try:
        _run_as_python(arguments)
    except SystemExit as leaving:
        _exit_quickly(leaving.code)
    _exit_quickly(0)


def _exit_quickly(status):
    """Leaves as Python does, but does not free the objects, which copies each inherited page."""
    if not isinstance(status, int | None):
        sys.exit(status)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status or 0)


def _run_as_python(arguments):
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


if __name__ == "__main__":
    _import_tokviz(sys.argv[1])
    _run_for(_serve(sys.argv[1]))
