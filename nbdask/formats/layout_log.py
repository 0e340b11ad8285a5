"""The log record that says how an input was read."""

import logging
from collections.abc import Mapping


def describe_layout(format_name: str, columns: Mapping[str, str]) -> str:
    """Return the format of an input and the column of each role, in one line.

    >>> describe_layout("Parquet", {"source": "u", "target": "v"})
    'Parquet (source=u, target=v)'
    """
    roles = ", ".join(f"{role}={column}" for role, column in columns.items())
    return f"{format_name} ({roles})" if roles else format_name


def log_layout(name: str, layout: str) -> None:
    """Log at level INFO. The command line prints only the first record of each `layout`."""
    logging.getLogger("nbdask").info("read %s as %s", name, layout, extra={"layout": layout})
