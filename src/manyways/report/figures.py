"""The figures that suit a study, as images to embed."""

import base64
import io
import threading
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.figure import Figure

from manyways import plot
from manyways.report.findings import Findings
from manyways.study.study import Study

SIZE = (4.6, 3.3)  # inches; small, so that its text can still be read on a phone
MOST_PARAMS = 3  # drawn against the context
# Text stays text, so that the browser's fonts supply any script.
_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "manyways"}
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process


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


def _plan(study: Study, findings: Findings | None) -> Iterator[tuple[str, str, Callable[..., Any]]]:
    params, context = study.problem.param_box, study.problem.context_box
    yield (
        "Learning curve",
        "The reward of each trial, exploration included, with the running median and quartiles.",
        partial(plot.learning_curve, study),
    )
    where = " In the middle context." * bool(len(context.free))
    yield (
        "Landscape",
        "Trials, and each way with the spread of good parameters around it."
        + " A slice through the best way." * (len(params.free) > 2 and findings is not None)
        + " Only recent trials count." * bool(study.problem.drift)
        + where,
        partial(plot.landscape, study),
    )
    if findings is None:
        return
    if len(findings.moments) > 1:
        yield (
            "Ways over time",
            f"What each way was thought to be worth, in bold while it led.{where}",
            partial(plot.ways_over_time, findings.moments),
        )
    yield (
        "Tolerances",
        f"How far one parameter of way {findings.best.label} may stray.{where}",
        partial(plot.tolerances, findings.best, findings.loss),
    )
    entries = [context.names[place] for place in context.free[:2]]
    names = [*(params.names[place] for place in params.free[:MOST_PARAMS]), "reward"]
    for name in names:
        for entry in entries[: 1 if name == "reward" else None]:
            yield (
                f"{name} against {entry}",
                "A line for each way, in bold where it is best, with two deviations.",
                partial(plot.policy_lines, findings.policy, name, entry),
            )
    if len(entries) == 2:
        yield (
            f"reward over {entries[0]} and {entries[1]}",
            "The predicted reward of the best way, with its standard error.",
            partial(plot.policy_map, findings.policy, "reward"),
        )


def _url(draw: Callable[..., Any]) -> str:
    figure, file = Figure(SIZE, layout="constrained"), io.BytesIO()
    draw(ax=figure.add_subplot())
    figure.savefig(file, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"
