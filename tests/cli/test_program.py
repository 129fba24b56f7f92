import os
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest


def python(*arguments, **options):
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True, **options
    )


@pytest.mark.parametrize(
    ("line", "unused"), [("--help", "numpy"), ("tell s.study 0 --reward 1", "starlette")]
)
def test_light_commands_load_nothing_heavy(shell, line, unused):
    shell("ask s.study")
    done = python("-X", "importtime", "-m", "manyways", *line.split())
    loaded = {entry.split("|")[-1].strip() for entry in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "click" in loaded
    assert not loaded & {"scipy", "numba", "matplotlib", unused}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_to_a_full_disk_is_one_line(shell):
    with open("/dev/full", "w") as full:
        done = python("-m", "manyways", "trials", "s.study", stdout=full)
    assert done.returncode == 6
    assert done.stderr == "error: cannot write the output: No space left on device\n"


def test_a_full_disk_keeps_the_study_and_an_earlier_export(shell):
    shell("ask s.study --count 200")
    Path("all.csv").write_text("earlier")
    Path("past.csv").write_text("a,w[0],w[1],reward\n" + "0,0,0,1\n" * 200)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
    try:
        lines = "tell s.study 0 --reward 1", "add s.study past.csv", "backup s.study b.study"
        said = [shell.error(line, code=6) for line in (*lines, "trials s.study -o all.csv")]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all("disk" in message for message in said[:3])
    assert Path("all.csv").read_text() == "earlier"
    assert not Path("b.study").exists()
    assert [shell.json("status s.study")[count] for count in ("trials", "pending")] == [200, 200]


@pytest.mark.parametrize("command", ["status", "ask", "trials", "report", "serve"])
def test_files_that_are_cut_short_newer_or_foreign(shell, command):
    shell("ask s.study --count 200")
    whole = Path("s.study").read_bytes()
    Path("cut.study").write_bytes(whole[: len(whole) // 2])
    with closing(sqlite3.connect("s.study")) as connection:
        connection.execute("PRAGMA user_version = 99")
    for name, words in {
        "cut.study": "cut short",
        "s.study": "upgrade",
        "plain.toml": "not a",
    }.items():
        before = Path(name).read_bytes()
        assert words in shell.error(f"{command} {name}", code=6)
        assert Path(name).read_bytes() == before


def test_a_missing_extra_names_its_install_command(shell, monkeypatch):
    for name in [name for name in sys.modules if name.startswith(("manyways.server", "uvicorn"))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert '".[serve]"' in shell.error("serve s.study", code=7)
