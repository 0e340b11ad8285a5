"""Write the API reference from the docstrings: python docs/write_api.py"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import nbdask as nb
from nbdask.corpus import Damage, Forecast, Progress, Run, Status
from nbdask.formats import read_events

PAGE = Path(__file__).with_name("api.md")
OPENING = """# API reference

These are the public names, after `import nbdask as nb`. Wherever a graph is wanted, a `Graph`, a
NetworkX graph, a SciPy sparse matrix or a path works. `help()` adds types and examples.
`docs/write_api.py` writes this page from the docstrings."""
SECTIONS = {
    "Graphs": ("formats", "graph"),
    "Spectra, distances and embeddings": ("api", "spectral", "matrix"),
    "A corpus": ("corpus", "execution"),
    "Monitoring": ("temporal",),
    "Analysis": ("analysis",),
    "Random graphs": ("models",),
    "Plots and the report": ("plots", "reporting"),
    "Your own measure": ("measures",),
    "Errors": ("errors",),
}
BUILT_BY_USERS = {
    nb.Corpus,
    nb.Description,
    nb.DistanceMatrix,
    nb.GraphTransformer,
    nb.Workers,
}
"""Other classes are results, and their constructors are not shown."""


class Entry(NamedTuple):
    name: str
    signature: str
    docstring: str


def public_objects() -> Iterator[tuple[str, Any]]:
    for name in nb.__all__:
        found = getattr(nb, name)
        if inspect.ismodule(found):
            inner = {f"nb.{name}.{each}": getattr(found, each) for each in found.__all__}
            yield from (item for item in inner.items() if callable(item[1]))
        else:
            yield f"nb.{name}", found
    for result in (Run, Progress, Forecast, Status, Damage):
        yield f"nbdask.corpus.{result.__name__}", result
    yield "nbdask.formats.read_events", read_events


def entry_of(name: str, found: Any) -> Entry:
    if inspect.isclass(found):
        # A dataclass without a docstring is given its signature as one.
        docstring = ast.get_docstring(_tree(found)) or ""
        return Entry(name, _signature(found) if found in BUILT_BY_USERS else "", docstring)
    return Entry(name, _signature(found) if callable(found) else "", inspect.getdoc(found) or "")


def members_of(kind: type) -> list[Entry]:
    """Fields, attributes that have a docstring, then properties and methods, as in the source."""
    members = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("nbdask."):
            members |= {entry.name: entry for entry in _attributes(_tree(base))}
            for name, member in vars(base).items():
                if isinstance(member, property | cached_property) or inspect.isroutine(member):
                    members[name] = entry_of(name, getattr(kind, name))
    return [entry for name, entry in members.items() if name[0] != "_"]


def render() -> str:
    parts = [OPENING]
    objects = sorted(public_objects(), key=lambda item: inspect.isclass(item[1]))
    sections = {package: title for title, packages in SECTIONS.items() for package in packages}
    for title in SECTIONS:
        parts.append(f"## {title}")
        for name, found in objects:
            is_error = inspect.isclass(found) and issubclass(found, Exception)
            if sections["errors" if is_error else found.__module__.split(".")[1]] == title:
                parts += _describe(name, found)
    return "\n\n".join(parts) + "\n"


def _describe(name: str, found: Any) -> Iterator[str]:
    entry = entry_of(name, found)
    yield f"### `{name}`"
    if entry.signature:
        yield f"`{name}{entry.signature}`"
    yield _prose(entry.docstring)
    if inspect.isclass(found) and (members := members_of(found)):
        rows = ["| Member | Meaning |", "|---|---|"]
        for member in members:
            meaning = " ".join(_prose(member.docstring).split()).replace("|", r"\|")
            rows.append(f"| `{member.name}{member.signature}` | {meaning} |")
        yield "\n".join(rows)


def _prose(docstring: str) -> str:
    """Markdown, without the examples, which lean on their module's names."""
    text = docstring.partition(">>>")[0].strip().replace("``", "`").replace("Args:\n", "")
    text = re.sub(r"(?m)^ {4}(\w+(?:, \w+)*): ", r"- `\1`: ", text)
    text = re.sub(r"docs/(\w+)\.md", r"[\1.md](\1.md)", text)
    return re.sub(r"(?m)^ +", "  ", text)


def _signature(function: Any) -> str:
    """Without types, whose spelling depends on the versions of Python and NumPy."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


def _tree(kind: type) -> ast.ClassDef:
    return ast.parse(textwrap.dedent(inspect.getsource(kind))).body[0]


def _attributes(tree: ast.ClassDef) -> Iterator[Entry]:
    """Python drops the string under an attribute, so it is read from the source."""
    bodies = [node.body for node in tree.body if getattr(node, "name", "") == "__init__"]
    for body in (tree.body, *bodies):
        for node, after in pairwise([*body, None]):
            if isinstance(node, ast.Assign | ast.AnnAssign):
                target = ast.unparse(getattr(node, "target", None) or node.targets[0])
                has_string = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
                if has_string or body is tree.body:
                    docstring = inspect.cleandoc(after.value.value) if has_string else ""
                    yield Entry(target.removeprefix("self."), "", docstring)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
