"""A tiny search that needs no compiling, for tests of everything around a search."""

from dataclasses import dataclass

import numpy as np

import manyways as mw
from manyways.core.rows import NOTE_SIZE
from manyways.policies.experts import Expert, Experts


@dataclass
class Seen:
    space: object
    seed: int
    rows: np.ndarray | None = None
    updates: int = 0


class Toy:
    """Samples around the best trial. Its proposals depend on how the updates were cut."""

    def start(self, space, seed):
        return Seen(space, seed)

    def update(self, state, results):
        old = [] if state.rows is None else [state.rows.matrix]
        state.rows = type(results)(np.vstack([*old, results.matrix]), state.space)
        state.updates += 1
        self.latest = state.rows

    def propose(self, state, contexts, pending):
        rng = np.random.default_rng([state.seed, pending.key, state.updates])
        steps = rng.normal(size=(len(contexts), state.space.n_params)) * state.space.spread
        notes = np.full((len(contexts), NOTE_SIZE), float(pending.next_id))
        return (self._best(state)[0] + steps).clip(0, 1), notes

    def policy(self, state):
        point, reward = self._best(state)
        eye = np.eye(len(point))
        return Experts([Expert(0, point[None], np.array([reward]), 0.0, 1.0, eye, eye)])

    def _best(self, state):
        if state.rows is None or state.rows.failed.all():
            return state.space.start, 0.0
        best = np.nanargmax(state.rows.rewards)
        return state.rows.points[best], state.rows.rewards[best]


SQUARE = mw.Problem({"a": (0, 1), "b": (0, 1)})


def bowl(trial):
    return -float(((trial.params - 0.3) ** 2).sum())


def toy_study(problem=SQUARE, **options):
    return mw.Study(problem, Toy(), **{"seed": 0, **options})


def params_of(study):
    table = study.table()
    return np.column_stack([table[name] for name in study.problem.param_box.names])
