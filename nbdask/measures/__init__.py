"""The ways of comparing graphs, and the table of their names."""

from contextlib import suppress
from copy import copy
from dataclasses import fields
from typing import Any

from nbdask.checks import check_choice
from nbdask.errors import InputError
from nbdask.measures.dnbd import DistributionalNBD
from nbdask.measures.fingerprint import is_built_in
from nbdask.measures.gcd import GCD
from nbdask.measures.laplacian import Laplacian
from nbdask.measures.motifs import Motifs
from nbdask.measures.nbd import NBD
from nbdask.measures.netlsd import NetLSD
from nbdask.measures.protocol import CostlyMeasure, Describer, Description, Measure, Recipe
from nbdask.measures.schieber import Schieber
from nbdask.measures.smooth import SmoothNBD

__all__ = [
    "GCD",
    "MEASURES",
    "NBD",
    "CostlyMeasure",
    "Describer",
    "Description",
    "DistributionalNBD",
    "Laplacian",
    "Measure",
    "Motifs",
    "NetLSD",
    "Recipe",
    "Schieber",
    "SmoothNBD",
    "measure_of",
    "resolve_measure",
]

MEASURES: dict[str, type[Measure]] = {
    measure.name: measure
    for measure in (NBD, SmoothNBD, Laplacian, GCD, Schieber, Motifs, DistributionalNBD, NetLSD)
}


def resolve_measure(measure: str | Measure, **parameters: Any) -> Measure:
    """The measure of this name with these parameters, or the given measure, for one call."""
    if isinstance(measure, Measure):
        if parameters:
            raise InputError(f"give {', '.join(parameters)} to the measure's own constructor")
        if is_built_in(type(measure)):
            return measure
        # Its code may have changed since the last call, which may still run under the old key.
        fresh = copy(measure)
        vars(fresh).pop("_code", None)
        return fresh
    if isinstance(measure, type):
        raise InputError(f"give an instance of a Measure, as in {measure.__name__}(), not a class")
    measure = measure.lower() if isinstance(measure, str) else measure
    check_choice("measure", measure, MEASURES)
    known = [item.name for item in fields(MEASURES[measure])]
    if unknown := [name for name in parameters if name not in known]:
        taken = ", ".join(known) or "no parameters"
        raise InputError(f"{measure} takes {taken}, not {', '.join(unknown)}")
    return MEASURES[measure](**parameters)


def measure_of(recipe: Recipe) -> Measure | None:
    """A built-in measure that gives the results of a recipe. A store holds no code for others."""
    parameters = {key: value for key, value in recipe.items() if key != "name"}
    for name in MEASURES:
        with suppress(InputError):
            measure = resolve_measure(name, **parameters)
            if recipe in (measure.description_recipe, measure.distance_recipe):
                return measure
    return None
