"""Runs every example in the README and docs, and gives tests the outside data."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings
from sybil import Region, Sybil
from sybil.parsers.markdown import CodeBlockParser, PythonCodeBlockParser

ROOT = Path(__file__).parent
NAMED_FILE = re.compile(r"^<!-- file: (\S+) -->(?=\n+```\w*\n(.*?)^```$)", re.MULTILINE | re.DOTALL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the outside data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="module")
def page_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("page"))
        yield


def named_files(document):
    """Write a block that follows `<!-- file: NAME -->` to that file."""
    for match in NAMED_FILE.finditer(document.text):
        yield Region(match.start(), match.end(), match.groups(), write_file)


def write_file(example):
    name, text = example.parsed
    Path(name).write_text(text, encoding="utf-8")


def run_console(example):
    """Run the `$ ` lines of a block as one script. The other lines show their output."""
    commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", example.parsed, re.MULTILINE)
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "\n".join(commands)],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr


pytest_collect_file = Sybil(
    parsers=[named_files, PythonCodeBlockParser(), CodeBlockParser("console", run_console)],
    patterns=["*.md"],
    fixtures=["page_folder"],
).pytest()
