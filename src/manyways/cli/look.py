"""The commands that leave a study as it is."""

import os
from typing import Any

import click

import manyways as mw
from manyways.cli import options
from manyways.cli.program import answer, write
from manyways.core.display import Table
from manyways.core.errors import InputError
from manyways.core.files import write_bytes

GRID_POINTS = 11
_STATES = ("told", "failed", "discarded", "pending")
_MOST_PENDING = 20  # that `status` lists


def _output(help: str) -> options.Decorator:
    def file(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
        return None if name == "-" else name

    return click.option("-o", "--output", metavar="FILE", callback=file, help=help)


@click.command()
@options.study
@_output("Write to this file, not to standard output.")
@click.option("--state", type=click.Choice(_STATES), help="Only the trials in this state.")
@options.as_json
def trials(path: str, output: str | None, state: str | None, as_json: bool) -> None:
    """List the trials as CSV, which 'add' reads back."""
    from manyways.tables.exporting import json_rows, trial_columns

    columns = trial_columns(options.open_study(path), state)
    if as_json or _has_suffix(output, ".json"):
        _write_json(json_rows(columns), output)
    else:
        _write_table(columns, output)


@click.command()
@options.study
@options.as_json
def status(path: str, as_json: bool) -> None:
    """Count the trials, and list the unfinished ones."""
    study = options.open_study(path)
    pending, problem = [trial.id for trial in study.pending()], study.problem
    data = {**study.status(), "pending_ids": pending, "problem": problem.to_dict()}
    shown = [*map(str, pending[:_MOST_PENDING]), *["…"] * (len(pending) > _MOST_PENDING)]
    lines = {
        "study": f"{path}, with seed {study.seed}",
        "search": data["search"] + (f", for {study.budget:,} trials" if study.budget else ""),
        "parameters": ", ".join(problem.params),
        "context": ", ".join(problem.context),
        "trials": ", ".join(f"{data[state]:,} {state}" for state in _STATES),
        "pending": ", ".join(shown),
    }
    answer(data, "\n".join(f"{name:<12}{text}" for name, text in lines.items() if text), as_json)


@click.command()
@options.study
@options.by_name("--context", "context", "The context to answer for.")
@options.by_name("--noise", "noise", "Rank under this deviation in executing each parameter.")
@options.as_json
def optima(path: str, context: Any, noise: Any, as_json: bool) -> None:
    """List every way found, best first.

    STUDY may also be a policy that 'export' wrote as .json.
    """
    policy = _policy(path)
    found = policy.optima(context, noise=noise)
    header = ["way", "reward", "±", *policy.problem.param_box.names]
    rows = [[way.label, way.reward, f"{way.reward_std:.2g}", *way.params] for way in found]
    table = Table(f"From {policy.trials:,} trials, best first", header, rows)
    answer([optimum.to_dict() for optimum in found], table, as_json)


@click.command()
@options.study
@_output("Write to this file, as CSV if it ends in .csv.")
@click.option("--csv", "as_csv", is_flag=True, help="Write a table over a grid of contexts.")
@click.option(
    "--grid", type=int, metavar="N", help=f"Values of each entry, {GRID_POINTS} if unset."
)
@click.option("--way", type=int, metavar="LABEL", help="Hold the table to one way.")
@options.as_json
def export(
    path: str, output: str | None, as_csv: bool, grid: int | None, way: int | None, as_json: bool
) -> None:
    """Write the policy as JSON, or as a CSV table.

    The table is for a controller with no Python. STUDY may also be a policy's .json file.
    """
    from manyways.policies.file import encode_policy
    from manyways.tables.exporting import policy_columns

    as_csv = as_csv or _has_suffix(output, ".csv", ".xlsx") or (grid, way) != (None, None)
    if as_csv and (as_json or _has_suffix(output, ".json")):
        raise InputError("a grid is written as CSV, and JSON holds the whole policy; ask for one")
    policy = _policy(path)
    if as_csv:
        _write_table(policy_columns(policy, GRID_POINTS if grid is None else grid, way), output)
    else:
        _write_json(encode_policy(policy.problem, policy.model, policy.trials), output)


@click.command()
@options.study
@click.argument("copy", metavar="COPY")
@options.as_json
def backup(path: str, copy: str, as_json: bool) -> None:
    """Copy a study safely, even while it is in use."""
    options.open_study(path).backup(copy)
    answer({"path": copy}, f"The copy is in {copy}", as_json)


@click.command()
@options.study
@click.option("-o", "--output", metavar="FILE", help="By default the study's name, with .html.")
@options.by_name("--context", "context", "The context to show. By default a typical one.")
@options.as_json
def report(path: str, output: str | None, context: Any, as_json: bool) -> None:
    """Write what was learned as one HTML page."""
    output = output or f"{path.removesuffix('.study')}.html"
    study = options.open_study(path)
    mw.report.write_report(study, output, context=context)
    answer({"path": output}, f"The report is in {output}", as_json)


def _policy(path: str) -> "mw.Policy":
    return mw.Policy.load(path) if _has_suffix(path, ".json") else options.open_study(path).policy()


def _has_suffix(path: str | None, *suffixes: str) -> bool:
    return os.path.splitext(path or "")[1].lower() in suffixes


def _write_json(data: bytes, output: str | None) -> None:
    if output is None:
        write(data)
    else:
        write_bytes(output, data)


def _write_table(columns: dict[str, Any], output: str | None) -> None:
    from manyways.tables.writer import csv_bytes, write_csv

    if output is None:
        write(csv_bytes(columns))
    else:
        write_csv(output, columns)


COMMANDS = [trials, status, optima, export, backup, report]
