"""Fills in the page."""

from collections import Counter
from typing import Any

import jinja2
import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike, write_bytes
from manyways.report.figures import pictures
from manyways.report.findings import Findings, counted, estimate, setting
from manyways.study.study import Study

MOMENTS = 20
# What keeps the page small, however large the study.
MOST_TRIALS, MOST_FAILURES, MOST_REASONS, MOST_WAYS = 300, 200, 12, 20
MOST_COLUMNS, LONGEST_TEXT = 10, 300

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("manyways.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "number": lambda value: "" if np.isnan(value) else f"{value:.5g}",
    "brief": lambda text: text[:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT),
    "setting": setting,
    "counted": counted,
    "estimate": estimate,
}


def write_report(study: Study, path: PathLike) -> None:
    """Write the study's report to one HTML file, which needs no network and runs no script."""
    write_bytes(path, render(study).encode(errors="replace"))


def render(study: Study, controls: str = "") -> str:
    """Return the study's report as HTML.

    `controls` is trusted HTML, put unescaped under the heading. All that changes with the study
    lies within the element whose id is "report".
    """
    table = study.table()
    states = np.array(table["state"], dtype=str)
    findings, obstacle = None, ""
    try:
        rewards = table["reward"][states == "told"]
        if len(rewards):
            findings = Findings(study.policy(), study.policies(MOMENTS), rewards)
    except InputError as error:  # as when the study's search is not at hand
        obstacle = str(error)
    finished = np.isin(states, ["told", "failed"]).any()
    return _TEMPLATES.get_template("report.html").render(
        title=study.path.name if study.path else "Study",
        controls=controls,
        problem=study.problem,
        status=study.status(),
        findings=findings,
        obstacle=obstacle,
        pictures=pictures(study, findings) if finished else [],
        most_ways=MOST_WAYS,
        most_columns=MOST_COLUMNS,
        **_trials(study, table, states),
    )


def _trials(study: Study, table: dict[str, Any], states: Any) -> dict[str, Any]:
    """Return the latest trials and the latest failures, and the commonest reasons for failing."""
    problem = study.problem
    failed = np.flatnonzero(states == "failed")
    reasons = Counter(table["reason"][row] for row in failed)
    latest = {table["reason"][row]: row for row in failed}
    groups = problem.param_box.names, problem.context_box.names, problem.outcome_columns
    return {
        "table": table,
        "rows": np.union1d(table["id"][-MOST_TRIALS:], failed[-MOST_FAILURES:])[::-1].tolist(),
        "columns": [name for names in groups for name in names[:MOST_COLUMNS]],
        "remarks": [name for name in ("reason", "info") if any(table.get(name, ()))],
        "is_narrowed": any(len(names) > MOST_COLUMNS for names in groups),
        "reasons": [(text, n, latest[text]) for text, n in reasons.most_common(MOST_REASONS)],
        "other_reasons": max(len(reasons) - MOST_REASONS, 0),
    }
