"""The command line. Commands parse, call the public API and print, and import it only to run."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

import nbdask
from nbdask.cli.cluster import cluster
from nbdask.cli.compare import compare
from nbdask.cli.console import Notes, say
from nbdask.cli.demo import demo
from nbdask.cli.embed import embed
from nbdask.cli.generate import generate
from nbdask.cli.info import info
from nbdask.cli.listing import list_graphs, spectra
from nbdask.cli.monitor import monitor
from nbdask.cli.nearest import nearest
from nbdask.cli.report import report
from nbdask.cli.upkeep import annotate, compact, remove, status, unlock, verify
from nbdask.errors import NbdaskError
from nbdask.platforms import require_posix

_OBJECTS_PER_COLLECTION = 100_000


class _TerminatedError(KeyboardInterrupt):
    """SIGTERM, with which batch systems pre-empt. It winds a run down as Ctrl-C does."""


class _Commands(click.Group):
    """Ends every mistake in one line and status 2."""

    def invoke(self, context: click.Context) -> Any:
        try:
            require_posix()
            with _notes_and_signals(), _rare_collections():
                return super().invoke(context)
        except click.UsageError as error:
            command = (error.ctx or context).command_path
            message = error.format_message()
            if isinstance(error, click.NoSuchOption) and error.option_name == "--store":
                message = "Only a command that reads inputs takes --store. Others take it first."
            say(f"error: {message} See `{command} --help`.")
        except NbdaskError as error:
            say(f"error: {error}")
        except KeyboardInterrupt as error:
            say("stopped: run the same command again to go on")
            context.exit(
                128 + (signal.SIGTERM if type(error) is _TerminatedError else signal.SIGINT)
            )
        except BrokenPipeError:
            # As after `| head`. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            context.exit(128 + signal.SIGPIPE)
        except OSError as error:
            say(f"error: {error}")
        sys.exit(2)


@click.group(
    cls=_Commands,
    name="nbdask",
    commands=[
        annotate,
        cluster,
        compact,
        compare,
        demo,
        embed,
        generate,
        info,
        list_graphs,
        monitor,
        nearest,
        remove,
        report,
        spectra,
        status,
        unlock,
        verify,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(nbdask.__version__, prog_name="nbdask")
def main() -> None:
    """Compare networks by their non-backtracking spectra, on Dask and Zarr.

    Exit status: 0 done, 1 done except for the inputs named as failed, 2 nothing could be done.
    """


@contextmanager
def _notes_and_signals() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise _TerminatedError

    logger, notes = logging.getLogger("nbdask"), Notes()
    level, on_terminate = logger.level, signal.signal(signal.SIGTERM, terminate)
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        yield
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)
        signal.signal(signal.SIGTERM, on_terminate)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Imports and catalogues make millions of lasting objects, which the collector only rereads."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
