import numpy as np
import pytest

from nbdask.spectral.sketching import Sketch

LENGTH, DIMENSION = 6001, 200


def subspace(kind, random):
    if kind == "spread out":
        return np.linalg.qr(random.standard_normal((LENGTH, DIMENSION)))[0].T.copy()
    hubs = np.arange(DIMENSION) if kind == "first" else random.permutation(LENGTH)[:DIMENSION]
    return (np.arange(LENGTH) == hubs[:, None]).astype(float)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", ["spread out", "first", "scattered"])
def test_every_length_in_a_subspace_is_kept_within_a_small_factor(kind, seed):
    random = np.random.default_rng(seed)
    sketches = Sketch(LENGTH, DIMENSION, random)(subspace(kind, random))
    stretches = np.linalg.svd(sketches, compute_uv=False)
    assert sketches.shape[1] < LENGTH / 10
    assert 0.25 < stretches.min() <= stretches.max() < 2


@pytest.mark.parametrize(("rank", "order"), [(8, "C"), (3, "C"), (0, "C"), (8, "F")])
def test_orthonormalising_keeps_the_rows_even_where_they_are_dependent(rank, order):
    random = np.random.default_rng(0)
    old = random.standard_normal((8, rank)) @ random.standard_normal((rank, LENGTH))
    sketch, new = Sketch(LENGTH, DIMENSION, random), old.copy(order)
    sketches, triangle = sketch.orthonormalise(new)
    assert sketches == pytest.approx(sketch(new), abs=1e-12)
    assert sketches @ sketches.T == pytest.approx(np.eye(8), abs=1e-10)
    assert triangle.T @ new == pytest.approx(old, abs=1e-11)
