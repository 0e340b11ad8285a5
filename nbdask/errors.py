"""The errors that nbdask raises on purpose. Each message is one line that names the cause."""

import shlex
import sys


class NbdaskError(Exception):
    """Base of every error that a user can act on; the command line prints it without a trace."""


class InputError(NbdaskError, ValueError):
    """A file, graph or option cannot be understood."""


class TooLargeError(NbdaskError):
    """The work is past a stated limit, or would not fit in memory."""


class ConvergenceError(NbdaskError):
    """A solver stopped before its answer was exact. The answer is never returned or stored."""


class StoreError(NbdaskError):
    """A store cannot be opened, read or written."""


def missing_extra(feature: str, package: str, extra: str) -> NbdaskError:
    """The error for an optional package that is not installed, with the command that adds it.

    The command names what the extra requires, so it works in any folder and however nbdask was
    installed. One that named nbdask could fetch a stranger's package from PyPI.
    """
    from importlib import metadata, util

    declared = [
        line.partition(";")
        for installed in metadata.distributions(name="nbdask")
        for line in installed.requires or []
    ]
    wanted = {name for name, _, marker in declared if extra in shlex.split(marker)} or {package}
    pip = [sys.executable, "-m", "pip", "install"]
    uv = ["uv", "pip", "install", "--python", sys.executable]  # Its environments have no pip.
    command = shlex.join([*(pip if util.find_spec("pip") else uv), *sorted(wanted)])
    return NbdaskError(f"{feature} needs {package}, from the extra [{extra}]: {command}")
