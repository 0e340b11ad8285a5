import os

import pytest


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    """A kill loses no written page, so only the test of power cuts needs to see the syncs."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
