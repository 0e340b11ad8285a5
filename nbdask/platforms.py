"""The operating systems that nbdask runs on."""

import os
import sys

from nbdask.errors import NbdaskError


def require_posix() -> None:
    """The kernel cache, store locks and worker processes use POSIX user ids and signals."""
    if not hasattr(os, "geteuid"):
        raise NbdaskError(
            f"nbdask needs a POSIX system such as Linux, not {sys.platform}: on Windows, use WSL"
        )
