"""The figures that suit a study, as images to embed."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from manyways import plot
from manyways.report.findings import Findings
from manyways.study.study import Study

SIZE = (4.6, 3.3)  # inches; small, so that its text can still be read on a phone
MOST_LINES = 4  # figures of a parameter against a context entry
# Text stays text, so that the browser's fonts supply any script.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "manyways"}
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process

Plan = tuple[str, str, Callable[..., Any]]  # a title, a caption, and what draws on `ax`


class Picture(NamedTuple):
    """A figure as a data URL."""

    title: str
    caption: str
    url: str


def pictures(study: Study, findings: Findings | None) -> list[Picture]:
    """Draw every figure that the study has the trials and the context for."""
    with _DRAWING, style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        return [Picture(title, text, _url(draw)) for title, text, draw in _plan(study, findings)]


def _plan(study: Study, findings: Findings | None) -> Iterator[Plan]:
    params, contexts = study.problem.param_box, study.problem.context_box
    context = findings.context if findings else None
    where = f" At {contexts.describe(context)}." if context is not None and contexts.size else ""
    yield (
        "Learning curve",
        "The reward of each trial, exploration included, with the running median and quartiles.",
        partial(plot.learning_curve, study),
    )
    yield (
        "Landscape",
        "Trials, and each way with the spread of good parameters around it."
        + " A slice through the best way." * (len(params.free) > 2 and findings is not None)
        + " Only recent trials are shown." * bool(study.problem.drift)
        + where,
        partial(plot.landscape, study, context=context),
    )
    if findings is None:
        return
    if len(findings.moments) > 1:
        yield (
            "Ways over time",
            f"What each way was thought to be worth, in bold while it led.{where}",
            partial(plot.ways_over_time, findings.moments, context),
        )
    yield (
        "Tolerances",
        f"Where way {findings.best.label} lies in each range, and how far it may stray.{where}",
        partial(plot.tolerances, findings.best, findings.loss),
    )
    if len(contexts.free):
        yield from _plan_contexts(findings)


def _plan_contexts(findings: Findings) -> Iterator[Plan]:
    """Draw the parameters that the context moves most, and the reward."""
    policy, context, swings = findings.policy, findings.context, findings.swings()
    boxes = policy.problem.param_box, policy.problem.context_box
    params, entries = ([box.names[place] for place in box.free] for box in boxes)
    largest = np.sort(np.argsort(-swings, axis=None, kind="stable")[:MOST_LINES])
    pairs = [(params[at % len(params)], entries[at // len(params)]) for at in largest]
    leading = [entries[row] for row in np.sort(np.argsort(-swings.sum(axis=1))[:2])]
    for name, entry in [*pairs, ("reward", leading[0])]:
        band = "standard errors" if name == "reward" else "deviations of its good values"
        yield (
            f"{name} against {entry}",
            f"A line for each way, in bold where it is best, with two {band}.",
            partial(plot.policy_lines, policy, name, entry, context),
        )
    if len(leading) == 2:
        yield (
            f"reward over {leading[0]} and {leading[1]}",
            "The predicted reward of the best way, with two standard errors.",
            partial(plot.policy_map, policy, "reward", None, leading[0], leading[1], context),
        )


def _url(draw: Callable[..., Any]) -> str:
    figure, file = Figure(SIZE, layout="constrained"), io.BytesIO()
    draw(ax=figure.add_subplot())
    figure.savefig(file, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
