"""The commands that change a study: making it, asking for trials, and recording what they gave."""

import json
import os
from typing import Any

import click

import manyways as mw
from manyways.cli import options
from manyways.cli.program import answer
from manyways.core.errors import InputError


def _info(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None or not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it begins like JSON, but is not ({error}).") from None


_trial = click.argument("trial", type=int, metavar="ID")
_reason = click.option("--reason", default="", metavar="TEXT", help="What happened.")
_what_ran = options.together(
    options.by_name("--param", "params", "What really ran, if not as asked. Give every name."),
    options.by_name("--context", "context", "The real context, if not as asked. Give every name."),
)
_result = options.together(
    click.option("--reward", type=float, metavar="NUMBER", help="What the trial was worth."),
    options.by_name("--reached", "reached", "With targets, in place of a reward: what it reached."),
    click.option("--cost", type=float, metavar="NUMBER", help="With targets: what it cost."),
    click.option("--info", metavar="TEXT", callback=_info, help="A remark, as text or JSON."),
)


@click.command()
@options.study
@click.argument("problem", metavar="PROBLEM.toml")
@options.search
@options.seed
@click.option("--budget", type=int, metavar="N", help="How many trials to expect. Never a stop.")
@options.as_json
def new(path: str, problem: str, search: Any, seed: int, budget: int, as_json: bool) -> None:
    """Make a study for a problem.

    A study of the same problem that is there already keeps its trials.
    """
    verb = "Kept" if os.path.exists(path) else "Made"
    study = options.closed_at_exit(mw.Study(mw.Problem.read(problem), search, path, seed, budget))
    answer(study.status(), f"{verb} the study {path}, with seed {study.seed}.", as_json)


@click.command()
@options.study
@options.by_name("--context", "context", "The context, or 'choose' to let the study pick it.")
@click.option("--count", type=int, metavar="N", help="Ask for N trials. The JSON is then a list.")
@click.option("--key", metavar="TEXT", help="Asking again with this key gives the same trial.")
@options.as_json
def ask(path: str, context: Any, count: int | None, key: str | None, as_json: bool) -> None:
    """Get the next trial to run."""
    if count is not None and key is not None:
        raise InputError("a key names one trial; leave out --key or --count")
    study = options.open_study(path)
    asked = [study.ask(context, key=key)] if count is None else study.ask_many(count, context)
    trials = [trial.to_dict() for trial in asked]
    text = "" if as_json else "\n".join(map(_describe, trials))
    answer(trials[0] if count is None else trials, text, as_json)


def _describe(trial: dict[str, Any]) -> str:
    """Show every digit, in the form that `--param` and `--context` read."""

    def pairs(values: dict[str, Any]) -> list[str]:
        return [f"{name}={str(v).strip('[]').replace(' ', '')}" for name, v in values.items()]

    where = f", at {' '.join(pairs(trial['context']))}" * bool(trial["context"])
    return "\n  ".join([f"Trial {trial['id']}{where}", *pairs(trial["params"])])


@click.command()
@options.together(options.study, _trial, _result, _what_ran, options.as_json)
def tell(path: str, trial: int, as_json: bool, **result: Any) -> None:
    """Record a trial's result."""
    _require_result(result)
    options.open_study(path).tell(trial, **result)
    _confirm(trial, "told", as_json)


@click.command()
@options.together(options.study, _trial, _reason, _what_ran, options.as_json)
def fail(path: str, trial: int, as_json: bool, **failure: Any) -> None:
    """Record that a trial's parameters are bad.

    The search learns to keep away from them.
    """
    options.open_study(path).fail(trial, **failure)
    _confirm(trial, "failed", as_json)


@click.command()
@options.together(options.study, _trial, _reason, options.as_json)
def discard(path: str, trial: int, reason: str, as_json: bool) -> None:
    """Record that a trial says nothing.

    The model forgets it, and the log keeps it.
    """
    options.open_study(path).discard(trial, reason)
    _confirm(trial, "discarded", as_json)


@click.command()
@options.together(options.study, _trial, _result, _what_ran, options.as_json)
def correct(path: str, trial: int, as_json: bool, **result: Any) -> None:
    """Replace the result of a finished trial."""
    _require_result(result)
    options.open_study(path).correct(trial, **result)
    _confirm(trial, "told", as_json)


def _renames(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> Any:
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not like tau=Duration.")
    return dict(pair.split("=", 1) for pair in given)


@click.command()
@options.study
@click.argument("table", metavar="TABLE")
@click.option("--reward-column", metavar="COLUMN", help="Holds the reward, if not named so.")
@click.option("--time-column", metavar="COLUMN", help="Holds when each trial was run.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=COLUMN",
    callback=_renames,
    help="The column for a name, where they differ.",
)
@options.by_name("--context", "context", "A context that held for all rows, and has no column.")
@click.option("--sheet", metavar="NAME", help="The sheet, if several would fit.")
@click.option("--blank", type=click.Choice(["skip", "fail"]), help="For rows with no result.")
@click.option(
    "--repeats", type=click.Choice(["skip", "add"]), help="For rows that another table had too."
)
@options.as_json
def add(path: str, table: str, as_json: bool, **how: Any) -> None:
    """Add past trials from CSV or XLSX.

    Columns are matched by name. All rows are added or none, and a row is never added twice.
    """
    imported = mw.add_trials(options.open_study(path), table, **how)
    answer(imported, imported, as_json)


def _require_result(result: dict[str, Any]) -> None:
    if result["reward"] is None and result["reached"] is None:
        raise InputError("the result is missing; give --reward, or with targets --reached")


def _confirm(trial: int, state: str, as_json: bool) -> None:
    answer({"id": trial, "state": state}, f"Trial {trial} is {state}.", as_json)


COMMANDS = [new, ask, tell, fail, discard, correct, add]
