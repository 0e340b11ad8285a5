"""A system without POSIX, simulated by deleting the calls that Windows lacks."""

import subprocess
import sys

import pytest

WITHOUT_POSIX = """
import os, signal
del os.geteuid, os.getuid, signal.pthread_sigmask, signal.SIGKILL, signal.SIGPIPE
"""


def run_without_posix(script, directory):
    command = [sys.executable, "-c", WITHOUT_POSIX + script]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("arguments", [["demo"], ["status", "store"], ["compare", "a", "b"]])
def test_command_reports_missing_posix_in_one_line(tmp_path, arguments):
    result = run_without_posix(f"from nbdask.cli import main; main({arguments})", tmp_path)
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: nbdask needs a POSIX system")
    assert result.returncode == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["spectrum", "Corpus", "models.erdos_renyi"])
def test_library_reports_missing_posix(tmp_path, name):
    result = run_without_posix(f"import nbdask; nbdask.{name}", tmp_path)
    assert "NbdaskError: nbdask needs a POSIX system" in result.stderr.splitlines()[-1]
