import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from manyways.cli import main

PROBLEM = "[params]\na = [0, 1]\nw = { low = -1, high = 1, size = 2 }\n"
AIMED = 'targets = ["x"]\n[params]\na = [0, 2]\n[context]\nx = [0, 2]\nheat = [0, 40]\n'


class Shell:
    """Runs a command line in this process, and checks how it ends."""

    def __call__(self, line, *more, code=0):
        result = CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, line, *more):
        return json.loads(self(line, *more, "--json").stdout)

    def error(self, line, *more, code=2):
        result = self(line, *more, code=code)
        assert result.stdout == ""
        [message] = result.stderr.splitlines()
        return message.removeprefix("error: ")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("plain.toml").write_text(PROBLEM)
    Path("aimed.toml").write_text(AIMED)
    shell = Shell()
    shell("new s.study plain.toml --search power --seed 1")
    return shell
