"""From a search's proposal to parameters that are safe to hand to the user."""

from itertools import islice
from typing import Any

import numpy as np

from manyways.core.errors import InputError
from manyways.core.history import History
from manyways.core.rows import NOTE_SIZE, Rows
from manyways.core.values import Array
from manyways.searches.base import Proposal, Search

_DOUBLE = np.dtype(np.float64)
_SALT = 1 << 40  # above any trial id
_CONTEXTS, _FALLBACK = 101, 102  # purposes of random draws
_REDRAWS = 3  # more keep closer to the search's own distribution, and cost more checks
_ANCHORS, _NEIGHBOURS = 200, 20  # a refused point is pulled to the nearest few of the last trials
_PULLS = (0.8, 0.6, 0.4, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4)
_BLIND_DRAWS = 20_000


class Unfinished:
    """The `Pending` that searches are given."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.next_id = self.key = 0

    def __len__(self) -> int:
        return len(self._history.pending)

    def latest(self, most: int) -> Rows:
        """Return up to `most` of the newest unfinished trials, oldest first."""
        history = self._history
        trials = list(islice(reversed(history.pending), most))[::-1]
        return Rows(history.rows[trials], history.space)


class Proposer:
    """Chooses contexts, begins at the start, keeps to steps, and enforces the user's check."""

    def __init__(self, history: History, seed: int) -> None:
        self._history, self._space, self._seed = history, history.space, seed
        self._problem = history.problem
        self._pending = Unfinished(history)
        self._is_stepped = history.problem.param_box.stepped

    def propose(
        self, search: Search[Any], state: Any, n: int, contexts: Array | None, attempt: int
    ) -> tuple[Array, Array, Array, Array | None]:
        """Return the params, contexts, unit-cube points and notes of the next `n` trials."""
        history, space, problem, pending = self._history, self._space, self._problem, self._pending
        pending.next_id = pending.key = history.count
        if attempt:
            pending.key += attempt * (_REDRAWS + 1) * _SALT
        if contexts is None:
            contexts = problem.context_box.from_unit(self._choose_contexts(search, state, n))
        unit = problem.context_box.to_unit(contexts) if contexts.size else contexts

        points, notes = self._draw(search, state, unit)
        if space.has_check:
            points, notes = self._permitted(search, state, unit, points, notes)
        params = problem.param_box.from_unit(points)
        if problem.start is not None and history.count == len(history.added):
            params[0], points[0] = problem.start, space.start
            if notes is not None:
                notes[0] = np.nan
        return params, contexts, points, notes

    def _choose_contexts(self, search: Search[Any], state: Any, n: int) -> Array:
        choose = getattr(search, "choose_contexts", None)
        if choose and (chosen := choose(state, n, self._pending)) is not None:
            return _in_cube(chosen, (n, self._space.n_context), search, "contexts")
        return self._generator(_CONTEXTS).random((n, self._space.n_context))

    def _draw(self, search: Search[Any], state: Any, contexts: Array) -> Proposal:
        points, notes = search.propose(state, contexts, self._pending)
        n = len(contexts)
        points = _in_cube(points, (n, self._space.n_params), search, "points")
        if notes is not None and (notes.shape != (n, NOTE_SIZE) or notes.dtype != _DOUBLE):
            raise InputError(
                f"{type(search).__name__} gave {notes.dtype} notes of shape {notes.shape}; "
                f"they must be float64 of shape {(n, NOTE_SIZE)}, or None"
            )
        return (self._space.snap(points) if self._is_stepped else points), notes

    def _permitted(
        self, search: Search[Any], state: Any, contexts: Array, points: Array, notes: Array | None
    ) -> Proposal:
        """Replace the points that the check refuses: by drawing again, or else by pulling back."""
        refused = np.flatnonzero(~self._space.permits(points))
        for _ in range(_REDRAWS):
            if not len(refused):
                break
            self._pending.key += _SALT
            again, new_notes = self._draw(search, state, contexts)
            points[refused] = again[refused]
            if notes is not None:
                notes[refused] = np.nan if new_notes is None else new_notes[refused]
            refused = refused[~self._space.permits(points[refused])]
        for row in refused.tolist():
            points[row] = self._pulled_back(points[row], row)
        return points, notes

    def _pulled_back(self, point: Array, row: int) -> Array:
        space, count = self._space, self._history.count
        recent = Rows(self._history.rows[max(count - _ANCHORS, 0) : count], space).points
        anchors = np.vstack([recent, space.snap(space.start)])
        nearest = anchors[np.argsort((((anchors - point) / space.spread) ** 2).sum(axis=1))]
        generator = self._generator(_FALLBACK, row)
        # Earlier points may themselves lie on the edge of what is permitted; their centre less so.
        centre = space.snap(nearest[:_NEIGHBOURS].mean(axis=0))
        anchor = self._first_permitted([centre, *nearest])
        if anchor is None:
            draws = (space.snap(generator.random(len(point))) for _ in range(_BLIND_DRAWS))
            anchor = self._first_permitted(draws)
        if anchor is None:
            raise InputError(
                f"the check refused all of {_BLIND_DRAWS:,} points across the ranges; "
                "give the problem a start that passes it"
            )
        # The jitter keeps the trials of a batch apart when they are refused for the same point.
        shares = np.array(_PULLS)[:, None] * generator.uniform(0.8, 1.2)
        pulled = self._first_permitted(space.snap(anchor + shares * (point - anchor)))
        return anchor if pulled is None else pulled

    def _first_permitted(self, points: Any) -> Array | None:
        return next((point for point in points if self._space.permits(point[None])[0]), None)

    def _generator(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._pending.key, *purpose])


def _in_cube(points: Array, shape: tuple[int, int], search: Any, what: str) -> Array:
    """Refuse what a faulty search proposes, before it can reach a machine."""
    if points.shape == shape and points.dtype == _DOUBLE:
        if points.size > 32:
            if points.min() >= 0.0 and points.max() <= 1.0:
                return points
        else:  # a plain loop is quicker on so few
            for value in points.ravel().tolist():
                if not 0.0 <= value <= 1.0:
                    break
            else:
                return points
    raise InputError(
        f"{type(search).__name__} proposed {what} of shape {points.shape} from {points.min()} to "
        f"{points.max()}; they must be float64 of shape {shape}, within [0, 1]"
    )
