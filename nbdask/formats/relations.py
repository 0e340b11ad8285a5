"""The names of the graphs in a file that has several relations on one set of nodes."""

from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.phrases import listed, quoted


def select_relations(labels: list[str], count: int, options: ReadOptions) -> list[tuple[str, int]]:
    """Return the member name and index of each relation, or of the one that `variable` names.

    Relations are numbered from 1, unless each has a label of its own.
    """
    if count == 1:
        return [("", 0)]
    if not len(labels) == len(set(labels) - {""}) == count:
        labels = [str(number) for number in range(1, count + 1)]
    if options.variable is None:
        return [(label, index) for index, label in enumerate(labels)]
    if options.variable not in labels:
        raise InputError(
            f"no relation is called {quoted(options.variable)}: choose from {listed(labels, 12)}"
        )
    return [("", labels.index(options.variable))]
