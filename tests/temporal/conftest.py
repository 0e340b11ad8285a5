import pytest


@pytest.fixture
def store(tmp_path):
    return tmp_path / "mail.zarr"


@pytest.fixture
def log_directory(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs"
