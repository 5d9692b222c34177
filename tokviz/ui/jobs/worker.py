"""A child process that runs engine functions for the window.

Messages go over standard input and output. The process ends as soon as its input closes, so it
cannot outlive the window.
"""

import os
import signal
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread
from typing import BinaryIO

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.common.garbage import return_free_memory
from tokviz.engine.common.inputs import recording_inputs
from tokviz.ui.jobs.messages import HEADER, Answer, Crash, Done, pack_answer, read_call


def _listen(source: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    while len(header := source.read(HEADER.size)) == HEADER.size:
        requests.put(source.read(HEADER.unpack(header)[0]))
    os._exit(0)


def answer_call(request: bytes, send: Callable[[Answer], None]) -> None:
    """Runs one pickled call, and sends its progress and then its result or its failure."""
    try:
        call = read_call(request)
        options = {"report": send} if call.reports else {}
        with recording_inputs() as inputs:
            result = call.function(*call.arguments, **options)
            send(Done(result, inputs))
    except TokvizError as error:
        send(error)
    except MemoryError:
        send(TokvizError("The work ran out of memory. Try it with less text."))
    except Exception:
        send(Crash("The work failed because of a fault in tokviz.", traceback.format_exc()))


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the window decides what Ctrl+C does
    source, output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's prints cannot garble the messages
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(answer: Answer) -> None:
        output.writelines(pack_answer(answer))
        output.flush()

    while True:
        answer_call(requests.get(), send)
        return_free_memory()


if __name__ == "__main__":
    serve()
