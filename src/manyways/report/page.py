"""Fills in the page."""

from collections import Counter
from typing import Any

import jinja2
import numpy as np

from manyways.core.errors import InputError
from manyways.core.files import PathLike, write_bytes
from manyways.plot.leeway import leeway, settings
from manyways.plot.style import require
from manyways.report import verdicts
from manyways.report.figures import pictures
from manyways.report.findings import Findings
from manyways.report.wording import counted, estimate
from manyways.study.study import Study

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
    "settings": settings,
    "leeway": leeway,
    "counted": counted,
    "estimate": estimate,
}


def write_report(study: Study, path: PathLike, *, context: Any = None) -> None:
    """Write the study's report to one HTML file, which needs no network and runs no script."""
    write_bytes(path, render(study, context=context).encode(errors="replace"))


def render(study: Study, controls: str = "", *, context: Any = None) -> str:
    """Return the study's report as HTML, with advice for `context` or else for a typical one.

    `controls` is trusted HTML, put unescaped under the heading. All that changes with the study
    lies within the element whose id is "report".
    """
    require(study, Study, "a Study")
    context = None if context is None else study.problem.context_box.read(context)
    status = study.status()
    findings, obstacle = None, ""
    try:
        if status["told"]:
            findings = Findings.of(study, context)
    except InputError as error:  # as when the study's search is not at hand
        obstacle = str(error)
    return _TEMPLATES.get_template("report.html").render(
        title=study.path.name if study.path else "Study",
        controls=controls,
        problem=study.problem,
        status=status,
        findings=findings,
        verdicts=verdicts,
        obstacle=obstacle,
        pictures=pictures(study, findings) if status["told"] + status["failed"] else [],
        most_ways=MOST_WAYS,
        most_columns=MOST_COLUMNS,
        **_trials(study),
    )


def _trials(study: Study) -> dict[str, Any]:
    """Return the latest trials and the latest failures, and the commonest reasons for failing."""
    problem, table = study.problem, study.table()
    failed = np.flatnonzero(np.isin(table["state"], "failed"))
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
