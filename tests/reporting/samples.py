"""Results to draw, and a way to read a report's content back."""

import base64
import gzip
import json
import re

import numpy as np
import pandas as pd

from nbdask.temporal.alerts import Alert, Eigenvalue, Person, Reason, Tie
from nbdask.temporal.timeline import Timeline

SCRIPT = "<script>alert(1)</script>"
LINK = "<a href=x>&lt;%{x}</a>"


def fortnight():
    """Fourteen days in Tokyo from Monday 1 January 2024, with an alert on the tenth."""
    bounds = pd.date_range("2024-01-01", periods=15, tz="Asia/Tokyo").map(pd.Timestamp.isoformat)
    bounds, day = np.array(bounds), np.arange(14)
    alert = Alert(
        *("2024-01-10", bounds[9], bounds[10], False, 4.0, f"most involved: {SCRIPT}"),
        [Reason("lambda1", 9.0, 2.0, 7.0)],
        [Eigenvalue(1, 9.0, 0.0, 9.0, 2.0), Eigenvalue(2, -4.0, 0.0, 4.0, None)],
        [Person(SCRIPT, 0.5, 0.01, 30, 2.0, 41, None)],
        [Tie(SCRIPT, "Zoë", 0.25, 0.0)],
    )
    return Timeline(
        *(bounds[:-1], bounds[1:], day == 13, day + 10, day + 20, day + 0.5, day, day / 10),
        *(np.where(day, 1.0, np.nan), 4.0 * (day == 9), day == 9, [alert]),
        timezone="Asia/Tokyo",
    )


def content_of(path):
    packed = re.search(r'<script id="content"[^>]*>([^<]*)<', path.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))
