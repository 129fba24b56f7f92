import subprocess
import sys
from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

import manyways as mw
from manyways.server import create_app

PROBLEM = mw.Problem({"a": (0, 1), "w": mw.Range(-1, 1, size=2)}, {"x": (0, 2)})


@pytest.fixture
def study(tmp_path):
    with mw.Study(PROBLEM, mw.CREPS(), tmp_path / "rig.study", seed=0) as study:
        yield study


@pytest.fixture
def connect(study):
    """Return a function that makes an in-process client, given the application's options."""
    with ExitStack() as stack:
        yield lambda path=study.path, **options: stack.enter_context(
            TestClient(create_app(path, **options), base_url="http://localhost:8642")
        )


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture(scope="module")
def launch():
    """Return a function that starts `manyways serve` on a free loopback port."""
    processes = []

    def launch(path, *options):
        command = [sys.executable, "-m", "manyways", "serve", path, "--port", "0", *options]
        process = subprocess.Popen(command, stdout=-1, stderr=-1, text=True)
        processes.append(process)
        url = process.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:"), process.communicate()
        return url, process

    yield launch
    for process in processes:
        process.kill()
        process.communicate()
