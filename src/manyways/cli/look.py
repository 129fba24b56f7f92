"""The commands that leave a study as it is."""

from typing import Any

import click

import manyways as mw
from manyways.cli import options
from manyways.cli.program import answer
from manyways.core.display import Table


def ways(policy: "mw.Policy", context: Any) -> tuple[dict[str, Any], Table]:
    """Return the ways in a context, by default the middle one, as JSON data and as a table."""
    import numpy as np

    box = policy.problem.context_box
    context = box.from_unit(np.full(len(box.free), 0.5)) if context is None else box.read(context)
    optima = [optimum.to_dict() for optimum in policy.optima(context)]
    return {"context": box.by_name(context), "optima": optima}, policy.summary(context)


@click.command()
@options.study
@click.option("-o", "--output", metavar="FILE", help="By default the study's name, with .html.")
@options.as_json
def report(path: str, output: str | None, as_json: bool) -> None:
    """Write what was learned as one HTML page."""
    output = output or f"{path.removesuffix('.study')}.html"
    mw.report.write_report(options.open_study(path), output)
    answer({"path": output}, f"The report is in {output}", as_json)


COMMANDS = [report]
