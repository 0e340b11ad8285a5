"""The benchmark runs, and scores what the product scores."""

import numpy as np
import pandas as pd

from benchmarks import monitoring
from benchmarks.detectors import Detectors, lad, scores_of
from benchmarks.planted_logs import pairs_of, plant, synthetic_log
from nbdask.temporal import monitor


def test_the_benchmark_scores_as_monitor_does():
    days, planted = plant(synthetic_log("Small office", seed=0, n_days=70), seed=0)
    rows = [(*pair, number) for number, day in enumerate(days) for pair in pairs_of(day)]
    timeline = monitor(pd.DataFrame(rows, columns=["from", "to", "time"]), 1, period=7, until=70)
    assert planted
    np.testing.assert_allclose(scores_of(Detectors().series(days)), timeline.score, atol=1e-5)


def test_lad_is_one_less_the_cosine_to_the_usual_spectrum():
    signatures = np.array([[3.0, 0]] * 20 + [[4.0, 3]])
    np.testing.assert_allclose(lad(signatures, np.ones(21, bool)), [0] * 20 + [0.2], atol=1e-12)


def test_quick_detection(capsys):
    monitoring.main(["detection", "--quick"])
    row = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("| all |"))
    _, ours, _, *rivals = map(int, row.split("|")[2:-1])
    assert ours > max(rivals)


def test_quick_scale(capsys):
    monitoring.main(["scale", "--quick"])
    assert (
        "One more day: 4,200 events, 1 window new or changed, 1 described"
        in capsys.readouterr().out
    )
