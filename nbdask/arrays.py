"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Booleans = NDArray[np.bool_]
type Integers = NDArray[np.integer[Any]]
type Reals = NDArray[np.float64]
type Complexes = NDArray[np.complex128]
