"""What a study had learned at earlier moments, by repeating its steps."""

import bisect
import copy
from typing import Any

import numpy as np

from manyways.core.history import History
from manyways.core.rows import NOTE, REWARD, Rows
from manyways.core.values import Array
from manyways.policies.model import Model
from manyways.searches.base import Search

# A search that leaves no notes learns much the same from long strides, and far sooner. It takes
# them once there are more asks than this.
_RETRACED_ASKS = 500


class Hindsight:
    """A second state that trails the study's own. Looking again costs only the steps since."""

    def __init__(self, history: History, search: Search[Any], seed: int) -> None:
        self._history, self._search, self._seed = history, search, seed
        self._epoch, self._read = -1, 0
        self._state: Any = None
        self._models: dict[int, Model] = {}

    def models(self, count: int) -> dict[int, Model]:
        """Return fewer than `count` past models, by how many results each had learned from."""
        history = self._history
        history.order_in_time()
        results = history.results(0, len(history.learned))
        stops = _stops(results, count)
        missing = [stop for stop in stops if stop not in self._models]
        if self._epoch != history.epoch or (missing and missing[0] < self._read):
            self._state, self._read = self._search.start(history.space, self._seed), 0
            self._models, missing = {}, stops

        discarded = len(history.learned) - len(results)
        steps = [mark - discarded for mark in history.marks]
        if len(steps) > _RETRACED_ASKS and np.isnan(results[:, NOTE]).all():
            steps = stops
        self._epoch = -1  # an update that is interrupted spoils the state
        for stop in missing:
            for step in steps[bisect.bisect(steps, self._read) : bisect.bisect(steps, stop)]:
                self._search.update(self._state, Rows(results[self._read : step], history.space))
                self._read = step
            unread = Rows(results[self._read : stop], history.space)
            self._models[stop] = model_after(self._search, self._state, unread)
        self._epoch, self._models = history.epoch, {stop: self._models[stop] for stop in stops}
        return self._models


def model_after(search: Search[Any], state: Any, results: Rows) -> Model:
    """Return what `state` would know after these further results, and leave it as it is."""
    state = copy.deepcopy(state)
    if len(results):
        search.update(state, results)
    return search.policy(state)


def _stops(results: Array, count: int) -> list[int]:
    """Return multiples of a power of two, as those stay put while a study grows."""
    stride = 1 << ((len(results) - 1) // count).bit_length()
    failures = int(np.argmin(np.isnan(results[:, REWARD])))
    return [stop for stop in range(stride, len(results), stride) if stop > failures]
