"""Runs every rule on a search, and explains the first that it breaks."""

import inspect
from typing import Any

from manyways.core.errors import InputError
from manyways.core.values import whole
from manyways.searches.base import Search
from manyways.testing import rules
from manyways.testing.bench import AIMING, BOWL, SLIDING, Bench


class ConformanceError(AssertionError):
    """A search breaks a rule that studies rely on."""


def check_search(search: Search[Any], trials: int = 60) -> None:
    """Raise `ConformanceError` unless `search` keeps every rule that studies rely on.

    It needs no test framework. `trials` is the length of its runs, in which the search must get
    closer to the top of a bowl in two parameters. A search that cannot use a context or targets
    refuses them with an `InputError` from `start`, and is then checked without.
    """
    trials = whole(trials, "trials", least=20)
    for problem, applicable in ((BOWL, rules.ALL), (SLIDING, rules.EXACT), (AIMING, rules.EXACT)):
        bench = Bench(search, problem, trials)
        try:
            bench.study()
        except InputError:
            if problem is BOWL:
                raise
            continue
        for rule in applicable:
            try:
                rule(bench)
            except Exception as error:
                is_finding = isinstance(error, rules.Broken)
                seen = error if is_finding else f"it raised {type(error).__name__}: {error}"
                raise ConformanceError(
                    f"{type(search).__name__} breaks the rule '{rule.__name__}': {seen}.\n"
                    f"{inspect.getdoc(rule)}\nThe problem was {problem}."
                ) from (None if is_finding else error)
