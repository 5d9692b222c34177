"""A child process that runs engine functions for the window.

Messages are pickles, each behind its length, on standard input and output. The process ends as
soon as its input closes, so it cannot outlive the window.
"""

import os
import pickle
import signal
import traceback
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from tokviz.engine.errors import TokvizError
from tokviz.processes.messages import HEADER, pack


def _listen(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    while len(header := source.read(HEADER.size)) == HEADER.size:
        requests.put(source.read(HEADER.unpack(header)[0]))
    os._exit(0)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides what Ctrl+C does
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's prints cannot garble the messages
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(kind: str, content: object) -> None:
        output.writelines(pack((kind, content)))
        output.flush()

    held: tuple[Any, ...] = ()
    while True:
        try:
            function, arguments, new_held, reports = pickle.loads(requests.get())
            held = held if new_held is None else new_held
            options = {"report": lambda progress: send("progress", progress)} if reports else {}
            send("done", function(*held, *arguments, **options))
        except TokvizError as error:
            send("failed", error)
        except MemoryError:
            send("failed", TokvizError("The work ran out of memory. Try it with less text."))
        except Exception:
            send("crashed", traceback.format_exc())


if __name__ == "__main__":
    serve()
