"""`manyways run`: the whole loop, on a built-in task or the user's function."""

import os
import shlex
import sys
import traceback
from contextlib import nullcontext, redirect_stdout
from typing import Any

import click

import manyways as mw
from manyways.cli import options
from manyways.cli.program import TaskError, answer, note
from manyways.cli.tasks import BUILT_IN, load_task
from manyways.core.errors import InputError

OWN_TRIALS = 100  # for the user's own task, where --trials is left out
_POSITIVE = click.FloatRange(0, min_open=True)
_TASKS = "\n".join(f"  {name:<15}{line}" for name, (_, _, line) in BUILT_IN.items())


@click.command(epilog=f"\b\nBuilt-in tasks:\n{_TASKS}")
@click.argument("name", metavar="TASK")
@click.option("--problem", metavar="FILE", help="The parameters and context, in TOML.")
@click.option(
    "--study",
    "path",
    metavar="FILE",
    help="Keep the trials here, or resume. By default FUNCTION.study, or none for a built-in task.",
)
@click.option(
    "--trials",
    type=click.IntRange(1),
    metavar="N",
    help=f"Stop at N in all. By default as in the last run, or {OWN_TRIALS} for your own task.",
)
@options.by_name("--context", "context", "Hold the context fixed. By default the study picks it.")
@options.search
@options.seed
@click.option("--workers", type=click.IntRange(1), default=1, metavar="N", help="Run N at a time.")
@click.option("--batch", type=click.IntRange(1), default=1, metavar="N", help="Ask N at a time.")
@click.option("--timeout", type=_POSITIVE, metavar="SECONDS", help="Fail any slower trial.")
@click.option("--retry-pending", is_flag=True, help="Repeat trials that an earlier run left.")
@click.option("--report", metavar="FILE", help="Write an HTML report at the end.")
@click.option("--traceback", "trace", is_flag=True, help="Show all of an exception in your task.")
@options.as_json
def run(name: str, report: str | None, trace: bool, as_json: bool, **given: Any) -> None:
    """Learn a built-in task, or FILE.py:FUNCTION.

    The function takes a trial and returns its reward. Ctrl-C stops the run, and the same command
    resumes its study.
    """
    if report:  # these two faults must not wait for the end of the run
        from manyways.report import write_report

        if not os.access(os.path.dirname(report) or ".", os.W_OK):
            raise InputError(f"cannot write {report}; check that you may write to its folder")
    if given["context"] == "choose":
        given["context"] = None
    try:
        with redirect_stdout(sys.stderr) if as_json else nullcontext():  # a task may print
            task = load_task(name)
            study, until = _open(task, name in BUILT_IN, given)
            _learn(study, task, until, name, given)
            if report:
                write_report(study, report, context=given["context"])
    except TaskError as error:
        if trace:
            traceback.print_exception(error.__cause__)
        raise

    _summarise(study, given["context"], as_json)
    if report:
        note(f"The report is in {report}")
    elif study.path:
        note(f"For plots: manyways report {shlex.quote(str(study.path))}")
    else:
        note("Add --report FILE for plots, or --study FILE to keep the trials.")


def _open(task: Any, is_built_in: bool, given: dict[str, Any]) -> tuple["mw.Study", int]:
    """Create or resume the study, and return it with the number of trials to reach."""
    path, problem = given["path"], task.problem
    if given["problem"]:
        if is_built_in:
            raise InputError("a built-in task has its own problem; leave out --problem")
        problem = mw.Problem.read(given["problem"])
    if path is None and not is_built_in:
        path = f"{task.name}.study"  # these trials may be costly, so they are always kept
    is_new = path is None or not os.path.exists(path)
    if not isinstance(problem, mw.Problem):
        if is_new:
            raise InputError("the task needs its ranges; give --problem FILE.toml")
        with mw.Study.open(path) as stored:
            problem = stored.problem
    if given["context"] is not None:
        problem.context_box.read(given["context"])
    usual = task.trials if is_built_in else OWN_TRIALS
    budget = given["trials"] or (usual if is_new else None)
    study = mw.Study(problem, given["search"], path, given["seed"], budget)
    return options.closed_at_exit(study), study.budget or usual


def _learn(study: "mw.Study", task: Any, until: int, name: str, given: dict[str, Any]) -> None:
    from manyways.cli.progress import showing_progress

    done = study.status()["finished"]
    if done >= until:
        note(f"{study.path} has {done:,} trials already; give a larger --trials to go on.")
        return
    if done:
        note(f"Resuming {study.path} after {done:,} trials.")
    try:
        with showing_progress(name, done, until) as progress:
            study.run(
                task,
                until,
                contexts=given["context"] or "choose",
                batch=given["batch"],
                workers=given["workers"],
                timeout=given["timeout"],
                # Repeating a built-in simulation moves no robot.
                retry_pending=given["retry_pending"] or name in BUILT_IN,
                progress=progress,
            )
    except KeyboardInterrupt:
        if study.path:
            note(f"Stopped. {study.path} has every result, and the same command resumes it.")
        else:
            note("Stopped. With --study FILE, a run can be resumed.")
        raise
    table = study.table()
    outcomes = zip(table["state"], table["reason"], strict=True)
    if reasons := [reason for state, reason in outcomes if state == "failed"]:
        note(f"{len(reasons):,} of the trials failed, the last with {reasons[-1]!r:.200}")


def _summarise(study: "mw.Study", context: Any, as_json: bool) -> None:
    """Print the ways in the context that the run was held to, or else in the middle one."""
    policy, box = study.policy(), study.problem.context_box
    values = box.read_or_middle(context)
    data = {
        "study": study.path and str(study.path),
        **study.status(),
        "context": box.by_name(values),
        "optima": [optimum.to_dict() for optimum in policy.optima(values)],
    }
    answer(data, policy.summary(values), as_json)
