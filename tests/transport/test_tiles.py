import itertools
import os

import numpy as np
import ot
import pytest
from scipy.spatial.distance import directed_hausdorff
from scipy.stats import wasserstein_distance

from nbdask.errors import ConvergenceError, InputError, TooLargeError
from nbdask.transport import METRICS, distance_tile, emd


def scattered(rng, n):
    return rng.normal(size=n) + 1j * rng.normal(size=n)


def conjugate_closed(rng, n):
    pairs = scattered(rng, n // 3)
    return rng.permutation(np.concatenate([pairs, pairs.conj(), rng.normal(size=n - n // 3 * 2)]))


KINDS = {
    "scattered": scattered,
    "conjugate-closed": conjugate_closed,
    "ties on a grid": lambda rng, n: rng.integers(-3, 4, n) + 1j * rng.integers(-3, 4, n),
    "repeated": lambda rng, n: rng.choice(scattered(rng, 4), n),
    "nearly repeated": lambda rng, n: rng.choice([1, 2j, -1 + 1j], n) + 1e-9 * scattered(rng, n),
    "real": lambda rng, n: rng.normal(size=n) + 0j,
    "collinear": lambda rng, n: 1j + rng.random(n) * (2 + 1j),
    "circle": lambda rng, n: np.exp(2j * np.pi * np.arange(n) / n),
    "far apart": lambda rng, n: scattered(rng, n) + 1e4 * rng.normal(),
    "one outlier": lambda rng, n: np.append(1e4, scattered(rng, n - 1)),
}


def folded(values):
    return values.real + 1j * np.abs(values.imag)


def pot_emd(first, second):
    distance, log = ot.emd2([], [], np.abs(first[:, None] - second), numItermax=10**7, log=True)
    assert log["result_code"] == 1
    return distance


def scipy_hausdorff(first, second):
    first, second = (np.column_stack([values.real, values.imag]) for values in (first, second))
    return max(directed_hausdorff(first, second)[0], directed_hausdorff(second, first)[0])


def numpy_euclidean(first, second):
    return np.linalg.norm(first[: len(second)] - second[: len(first)])


ORACLES = {"emd": pot_emd, "hausdorff": scipy_hausdorff, "euclidean": numpy_euclidean}


def one_distance(first, second, metric="emd"):
    return distance_tile([first], [second], metric)[0, 0]


def mixed_spectra(seed, count, longest=60):
    rng = np.random.default_rng(seed)
    kinds = itertools.islice(itertools.cycle(KINDS.values()), count)
    return [kind(rng, rng.integers(1, longest)) for kind in kinds]


@pytest.fixture
def kernel_only(monkeypatch):
    """Without this, POT could stand in for a broken kernel and then agree with itself."""
    monkeypatch.setattr(emd, "_emd_by_pot", lambda *_: pytest.fail("the kernel gave up"))


@pytest.mark.usefixtures("kernel_only")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", KINDS)
def test_equals_an_independent_solver(metric, kind):
    rng = np.random.default_rng(list(KINDS).index(kind))
    spectra = [KINDS[kind](rng, n) for n in (1, 2, 3, 7, 15, 16, 17, 32, 33, 64, 64, 150)]
    tile = distance_tile(spectra, metric=metric)
    for i, j in itertools.combinations(range(len(spectra)), 2):
        expected = ORACLES[metric](folded(spectra[i]), folded(spectra[j]))
        assert tile[i, j] == pytest.approx(expected, rel=1e-12, abs=1e-9)


@pytest.mark.usefixtures("kernel_only")
def test_equals_pot_between_kinds():
    rows, columns = mixed_spectra(1, 20), mixed_spectra(2, 20)
    expected = [[pot_emd(folded(row), folded(column)) for column in columns] for row in rows]
    np.testing.assert_allclose(distance_tile(rows, columns), expected, rtol=1e-12, atol=1e-9)


@pytest.mark.usefixtures("kernel_only")
@pytest.mark.parametrize("sizes", [(1100, 1100), (1031, 1301), (3, 16380), (5, 17000)])
def test_long_spectra_equal_pot(sizes):
    first, second = (scattered(np.random.default_rng(seed), n) for seed, n in enumerate(sizes))
    expected = pot_emd(folded(first), folded(second))
    assert one_distance(first, second) == pytest.approx(expected, abs=1e-9)


@pytest.mark.usefixtures("kernel_only")
def test_real_spectra_equal_the_closed_form():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=700), rng.exponential(size=400)
    expected = wasserstein_distance(first, second)
    assert one_distance(first, second) == pytest.approx(expected, abs=1e-11)


@pytest.mark.usefixtures("kernel_only")
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1e-250, 1e-13, 1e13, 1e250])
def test_scales_with_the_values(metric, scale):
    rng = np.random.default_rng(0)
    first, second = scattered(rng, 40), scattered(rng, 55)
    expected = ORACLES[metric](folded(first), folded(second))
    scaled = one_distance(first * scale, second * scale, metric)
    assert scaled / scale == pytest.approx(expected, rel=1e-12)


@pytest.mark.usefixtures("kernel_only")
def test_a_shift_far_under_the_rough_costs_is_measured():
    values = folded(scattered(np.random.default_rng(0), 80))
    assert one_distance(values, values + 1e-10) == pytest.approx(1e-10, rel=1e-3, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_folding_keeps_the_emd_of_conjugate_closed_spectra(seed):
    rng = np.random.default_rng(seed)
    first, second = conjugate_closed(rng, 50), conjugate_closed(rng, 77)
    assert one_distance(first, second) == pytest.approx(pot_emd(first, second), abs=1e-9)


@pytest.mark.parametrize("metric", METRICS)
def test_either_half_of_a_cut_pair_gives_the_same(metric):
    assert one_distance(np.array([3, 1 + 2j]), np.array([3, 1 - 2j]), metric) == 0


@pytest.mark.parametrize("metric", ["emd", "hausdorff"])
def test_triangle_inequality(metric):
    direct = distance_tile(mixed_spectra(3, 40), metric=metric)
    detours = direct[:, :, None] + direct[None, :, :]
    assert (direct <= detours.min(axis=1) + 1e-9).all()
    assert (direct >= 0).all()


@pytest.mark.parametrize("metric", METRICS)
def test_tile_order_and_side_change_no_bit(metric):
    spectra = mixed_spectra(4, 30) + mixed_spectra(5, 10, longest=4) + mixed_spectra(4, 3)
    whole = distance_tile(spectra, metric=metric)
    assert np.array_equal(whole, whole.T)
    rng = np.random.default_rng(0)
    for height, width in [(1, 1), (1, 43), (43, 1), (7, 12), (43, 43)] * 3:
        rows, columns = rng.permutation(43)[:height], rng.permutation(43)[:width]
        tile = distance_tile([spectra[i] for i in rows], [spectra[j] for j in columns], metric)
        assert np.array_equal(tile, whole[np.ix_(rows, columns)])


@pytest.mark.usefixtures("kernel_only")
def test_width_and_stale_memory_change_no_bit(monkeypatch):
    spectra, rng, allocate = mixed_spectra(6, 30), np.random.default_rng(0), emd.allocate
    expected = distance_tile(spectra)

    def allocate_noise(*arguments):
        work = allocate(*arguments)
        for array in work:
            array.view(np.uint8)[:] = rng.integers(256, size=array.nbytes)
        return work

    monkeypatch.setattr(emd, "allocate", allocate_noise)
    for i, j in itertools.combinations(range(len(spectra)), 2):
        assert one_distance(spectra[i], spectra[j]) == expected[i, j]
    monkeypatch.setattr(emd, "_WIDTHS", emd._WIDTHS[1:])
    assert np.array_equal(distance_tile(spectra), expected)


@pytest.mark.parametrize("metric", ["emd", "hausdorff"])
def test_the_same_points_in_any_order_are_at_exactly_zero(metric):
    rng = np.random.default_rng(0)
    for values in mixed_spectra(7, 10):
        assert one_distance(values, rng.permutation(values).conj(), metric) == 0
    assert one_distance(np.array([0.0, 1]), np.array([-0.0, 1]), metric) == 0


def test_the_same_proportions_are_at_exactly_zero():
    values = scattered(np.random.default_rng(0), 40)
    assert one_distance(values, np.tile(values, 6)) == 0


def test_equal_spectra_are_solved_once(monkeypatch):
    solved = []

    def count(clouds, firsts, seconds):
        solved.append(len(firsts))
        return emd.emd(clouds, firsts, seconds)

    monkeypatch.setitem(METRICS, "emd", METRICS["emd"]._replace(solve=count))
    assert distance_tile(mixed_spectra(8, 4) * 25).shape == (100, 100)
    assert solved == [6]


def test_empty_tiles():
    assert distance_tile([]).shape == (0, 0)
    assert distance_tile([np.ones(2)], []).shape == (1, 0)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("values", [[], [1, np.nan], [np.inf], [1e308j]])
def test_values_without_a_distance_are_refused(metric, values):
    with pytest.raises(InputError):
        one_distance(np.array(values), np.ones(2), metric)


def test_spectra_too_long_for_memory_are_refused():
    values = np.arange(20_000.0)
    with pytest.raises(TooLargeError, match="20,000 and 20,000 distinct values"):
        one_distance(values, values + 0.5)


@pytest.mark.parametrize("scale", [1, 1e-13])
def test_pot_takes_over_at_the_pivot_limit(monkeypatch, scale):
    rng = np.random.default_rng(0)
    first, second = conjugate_closed(rng, 60), conjugate_closed(rng, 45)
    monkeypatch.setattr(emd, "PIVOTS_PER_NODE", 0)
    distance = one_distance(first * scale, second * scale)
    assert distance / scale == pytest.approx(pot_emd(first, second), abs=1e-9)


def test_pot_keeps_the_backends_that_its_other_users_need(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(emd, "PIVOTS_PER_NODE", 0)
    one_distance(*(scattered(np.random.default_rng(seed), 30) for seed in range(2)))
    assert not [name for name in os.environ if name.startswith("POT_")]


@pytest.mark.filterwarnings("ignore:numItermax reached")
def test_no_value_is_returned_when_both_solvers_stop_early(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(emd, "PIVOTS_PER_NODE", 0)
    monkeypatch.setattr("nbdask.transport.plan._PIVOTS_PER_NODE", 1)
    with pytest.raises(ConvergenceError, match="did not converge"):
        one_distance(scattered(rng, 200), scattered(rng, 190))
