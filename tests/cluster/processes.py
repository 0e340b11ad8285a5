"""Real processes for the slow tests, all on loopback and all ended by their own ids."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


class Processes:
    def __init__(self, folder):
        self.folder, self._started = folder, []

    def python(self, *arguments, env=None, python_path=(), **options):
        """Start Python, with its output in files named by `process.log`."""
        log = self.folder / f"process-{len(self._started)}.log"
        search_path = os.pathsep.join(map(str, [ROOT, *python_path]))
        environment = os.environ | {"PYTHONPATH": search_path} | (env or {})
        with log.open("w") as output:
            process = subprocess.Popen(
                [*options.pop("prefix", []), sys.executable, *map(str, arguments)],
                **{"stdout": output, "stderr": output, "cwd": self.folder} | options,
                env=environment,
                start_new_session=True,
            )
        process.log = log
        self._started.append(process)
        return process

    def script(self, text, *arguments, **options):
        path = self.folder / f"script_{len(self._started)}.py"
        path.write_text(text)
        return self.python(path, *arguments, **options)

    def scheduler(self, *arguments, **options):
        """Start `dask scheduler`, and return its address with its process."""
        file = self.folder / f"scheduler-{len(self._started)}.json"
        command = ["-m", "dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file]
        process = self.python(*command, *arguments, **options)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        return json.loads(file.read_text())["address"], process

    def worker(self, address, *arguments, **options):
        command = ["-m", "dask", "worker", address, *LOOPBACK, "--nthreads", 1, *arguments]
        process = self.python(*command, **options)
        wait_for(lambda: "Registered to" in process.log.read_text())
        return process

    def close(self):
        for process in self._started:
            if process.poll() is None:
                for member in family(process):
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def finish(process, status=0):
    """Wait for the end, and return all that was printed."""
    assert process.wait(300) == status, process.log.read_text()
    return process.log.read_text()
