"""Makes Ctrl-C prompt. Python would not act on it until a compilation, or any other long call, had returned."""

import os
import signal
import socket
import threading
import time

from evomine.base.saving import unfinished

INTERRUPTED = 130
_SECONDS_TO_UNWIND = 1.0


def watch_for_ctrl_c() -> None:
    listening, sending = socket.socketpair()
    sending.setblocking(False)
    signal.set_wakeup_fd(sending.fileno())

    def watch() -> None:
        with listening, sending:
            while listening.recv(1) != bytes([signal.SIGINT]):
                pass
            time.sleep(_SECONDS_TO_UNWIND)
            leave_at_once()

    threading.Thread(target=watch, daemon=True).start()


def leave_at_once() -> None:
    """An orderly exit would wait for the threads that are still inside XLA."""
    for path in list(unfinished):
        path.unlink(missing_ok=True)
    os._exit(INTERRUPTED)
