import os
import subprocess
import sys

CALLER = """
from manyways.numerics.jit import kernel
from callee import factor

@kernel
def scaled(x):
    return factor() * x

print(scaled(1.0), len(scaled.stats.cache_hits))
"""
CALLEE = """
from manyways.numerics.jit import step

@step
def factor():
    return {}
"""


def run(folder, **environment):
    command = [sys.executable, "-B", folder / "caller.py"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_kernel_is_cached_until_a_step_in_another_file_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    assert [run(tmp_path), run(tmp_path)] == [["2.0", "0"], ["2.0", "1"]]
    (tmp_path / "callee.py").write_text(CALLEE.format(3))
    assert run(tmp_path) == ["3.0", "0"]


def test_a_kernel_runs_where_no_cache_folder_can_be_made(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(2))
    (blocked := tmp_path / "__pycache__").write_text("a file, so that nothing goes below it")
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert run(tmp_path, **nowhere) == ["2.0", "0"]
