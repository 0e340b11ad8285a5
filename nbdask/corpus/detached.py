"""Long calls that leave the notebook free."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import partial

from nbdask.corpus.progress import NotebookBar, Progress, supervisor
from nbdask.errors import InputError
from nbdask.execution.work import explain


class Background[Result]:
    """A call that runs in a thread of its own, from `background`."""

    def __init__(self, call: Callable[[], Result]) -> None:
        self.progress: Progress | None = None
        """The latest report, or None before the first."""
        self._outcome: Future[Result] = Future()
        self._stop = threading.Event()
        self._bar = NotebookBar()
        self._bar.show("starting")  # Now, so that it is in the cell that made the call.
        # A store survives a kill, so the thread need not keep Python from exiting.
        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(self._run, call), daemon=True).start()

    def result(self, timeout: float | None = None) -> Result:
        """Wait for the call's value, or raise its error: after `cancel`, `CancelledError`."""
        return self._outcome.result(timeout)

    def done(self) -> bool:
        """Whether the call has ended, in any way."""
        return self._outcome.done()

    def cancel(self) -> bool:
        """Stop the call and wait until it has let go of its store. False if it ended by itself.

        All finished work is kept, so making the call again goes on from there.
        """
        self._stop.set()
        return isinstance(self._outcome.exception(), CancelledError)

    def __repr__(self) -> str:
        if self.done():
            return f"Background({_ending(self._outcome.exception())})"
        if (state := self.progress) is None:
            return "Background(starting)"
        return f"Background({state.stage}: {state.done:,} of {state.total:,})"

    def _run(self, call: Callable[[], Result]) -> None:
        supervisor.set(self._hear)
        try:
            self._outcome.set_result(call())
        except BaseException as error:
            self._outcome.set_exception(error)
        self._bar.show(_ending(self._outcome.exception()))

    def _hear(self, state: Progress) -> None:
        self.progress = state
        self._bar(state)
        if self._stop.is_set():
            raise CancelledError("the call was cancelled: make it again to go on")


def background[**Arguments, Result](
    function: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Background[Result]:
    """Start a call, such as a method of `Corpus`, and return at once.

    Whatever shows progress can be cancelled. Cancelling withdraws the call's own tasks, and leaves
    the client and its other work alone.

    >>> import networkx, tempfile
    >>> from nbdask import Corpus
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     call = background(Corpus(folder).add, {"k4": networkx.complete_graph(4)})
    ...     call.result().names
    ['k4']
    """
    if not callable(function):
        raise InputError("give the function and its arguments: background(corpus.pairwise, 'nbd')")
    return Background(partial(function, *args, **kwargs))


def _ending(error: BaseException | None) -> str:
    if isinstance(error, CancelledError):
        return "cancelled"
    return "done" if error is None else f"failed: {explain(error)}"
