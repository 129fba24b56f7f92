"""The command line. Each command imports what it needs when called, so that all start quickly."""

import click

import manyways
from manyways.cli import look, record
from manyways.cli.program import Program
from manyways.cli.run import run
from manyways.cli.serve import serve


@click.group(
    cls=Program,
    commands=[run, *record.COMMANDS, *look.COMMANDS, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(manyways.__version__, prog_name="manyways")
def main() -> None:
    """Learn several good ways to do a task, from trials and their rewards.

    To see it work: manyways run darts
    """
