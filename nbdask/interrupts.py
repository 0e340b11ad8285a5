"""Keeps long computations responsive to Ctrl-C, SIGTERM and cancellation.

Python runs a signal handler only in the main thread and between bytecodes, so one LAPACK call or
kernel can delay it for hours. Such a call is made in a subprocess, which can be killed. A helper
thread could not be: it would keep its core and memory after the interrupt.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing.connection import wait
from typing import Any, cast

from threadpoolctl import threadpool_info

from nbdask.errors import NbdaskError

MAX_BLOCKING_SECONDS = 3.0
"""The longest estimate for a call that stays in this process. A subprocess costs 0.2 to 1 s."""
POLL_SECONDS = 0.1

_BLAS_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_SERVER_SCRIPT = f"from {__name__} import _serve_call; _serve_call()"

_callback: ContextVar[Callable[[], None] | None] = ContextVar("callback", default=None)


class _Cancellation(BaseException):
    """Carries a callback's exception past the handlers that record a task's own failures."""


@contextmanager
def cancel_on_error(callback: Callable[[], None]) -> Iterator[None]:
    """Have long computations in this thread call `callback`, and abort with what it raises."""
    token = _callback.set(callback)
    try:
        yield
    except _Cancellation as cancellation:
        raise cancellation.args[0] from None
    finally:
        _callback.reset(token)


def check_cancellation() -> None:
    """Call the callback of the enclosing `cancel_on_error`, if there is one."""
    if callback := _callback.get():
        token = _callback.set(None)  # The callback may itself start a computation.
        try:
            callback()
        except Exception as error:
            raise _Cancellation(error) from None
        finally:
            _callback.reset(token)


def call_interruptibly[**Parameters, Result](
    seconds: float,
    function: Callable[Parameters, Result],
    /,
    *args: Parameters.args,
    **kwargs: Parameters.kwargs,
) -> Result:
    """Call an importable, pure function that is estimated to block for `seconds`.

    The call is direct if it is short, or if nothing can interrupt this thread, as on a Dask worker.
    """
    is_interruptible = threading.current_thread() is threading.main_thread() or _callback.get()
    if seconds <= MAX_BLOCKING_SECONDS or not is_interruptible:
        return function(*args, **kwargs)
    result, error = _call_in_subprocess((function, args, kwargs))
    if error is not None:
        raise error
    return cast(Result, result)


def _call_in_subprocess(request: object) -> Any:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    # The number of BLAS threads changes the last bits of a result.
    if counts := [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]:
        environment |= dict.fromkeys(_BLAS_VARIABLES, str(min(counts)))
    connection, child_connection = socket.socketpair()
    command = [sys.executable, "-P", "-c", _SERVER_SCRIPT, str(child_connection.fileno())]
    with connection, child_connection, ExitStack() as cleanup:
        # Inherited, so that the child leaves a terminal's Ctrl-C to this process.
        signal_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            descriptors = [child_connection.fileno()]
            child = cleanup.enter_context(
                subprocess.Popen(
                    command, stdin=subprocess.PIPE, pass_fds=descriptors, env=environment
                )
            )
            cleanup.callback(child.wait)
            cleanup.callback(child.kill)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, signal_mask)
        child_connection.close()
        with suppress(ConnectionError, EOFError, pickle.UnpicklingError):
            _send_object(connection, request)
            while not wait([connection], POLL_SECONDS):
                check_cancellation()
            return _receive_object(connection)
    hint = ", most likely for lack of memory" * (child.returncode == -signal.SIGKILL)
    raise NbdaskError(f"the solver process ended with status {child.returncode}{hint}")


def _serve_call() -> None:
    """Run one call in the subprocess, and exit as soon as the parent closes stdin or dies."""
    import fcntl

    def run_call() -> None:
        response: tuple[Any, Exception | None]
        try:
            function, args, kwargs = _receive_object(connection)
            response = function(*args, **kwargs), None
        except Exception as error:
            response = None, error
        with connection:
            _send_object(connection, response)

    connection = socket.socket(fileno=int(sys.argv[1]))
    # End of file then sends SIGIO, which on Linux ends even a call that holds the GIL.
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    # Off the main thread, a nested `call_interruptibly` is direct.
    threading.Thread(target=run_call).start()
    sys.stdin.buffer.read()
    os._exit(1)


def _send_object(connection: socket.socket, value: object) -> None:
    with connection.makefile("wb") as stream:
        pickle.dump(value, stream, protocol=5)  # It streams an array without a copy.


def _receive_object(connection: socket.socket) -> Any:
    with connection.makefile("rb") as stream:
        return pickle.load(stream)
