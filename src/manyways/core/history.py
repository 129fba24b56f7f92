"""What a study's log adds up to: every trial's values and present state."""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from manyways.core.events import Event, Settings
from manyways.core.problem import Problem
from manyways.core.rows import COST, NOTE, NOTE_SIZE, POINT, REWARD, TICK, row_width
from manyways.core.space import Space
from manyways.core.values import Array

STATES = ("pending", "told", "failed", "discarded")
PENDING, TOLD, FAILED, DISCARDED = range(4)
_STATE_AFTER = {"tell": TOLD, "correct": TOLD, "fail": FAILED, "discard": DISCARDED}
_COUNTS = (0, 1, 1, 0)  # whether a trial in each state is finished, as `run` counts
# Searches square rewards, and some users mark a bad trial with the largest float there is.
LARGEST = 1e100


class History:
    """Trials by id, both in the user's terms and as the rows that a search reads."""

    def __init__(self, problem: Problem, space: Space) -> None:
        self.problem, self.space = problem, space
        self._sign = -1.0 if problem.minimize else 1.0
        self._context_at = POINT + space.n_params
        self._reached_at = self._context_at + space.n_context
        self.clear()

    def clear(self) -> None:
        """Forget every event."""
        problem = self.problem
        self.count = 0
        self.rows = np.empty((0, row_width(self.space)))
        self.params = np.empty((0, problem.param_box.size))
        self.contexts = np.empty((0, problem.context_box.size))
        self.outcomes = np.empty((0, len(problem.outcome_columns)))  # reached, then cost
        self.rewards, self.asked_at, self.told_at = array("d"), array("d"), array("d")
        self.states = bytearray()
        self.reasons: dict[int, str] = {}
        self.infos: dict[int, str] = {}
        self.keys: dict[str, int] = {}
        self.pending: dict[int, str] = {}  # the owner of each, in the order asked
        self.claimed_at: dict[str, float] = {}  # when each owner last took over a trial
        self.added: set[int] = set()
        self.ran_at: dict[int, float] = {}
        self.finished = 0  # trials asked for here, and now told or failed
        self.settings = Settings()
        self.first_budget: int | None = None  # the one that held at the first ask
        # A search reads `learned` in order, stopping at each of `marks` as the asks did. An event
        # that revises the past starts a new `epoch`, in which it reads from the top again.
        self.learned = array("q")
        self.marks = array("q")
        self.last_mark = self.epoch = 0
        self._unlearned: set[int] = set()  # discarded while pending, so not in `learned`
        self._latest = -math.inf

    def replay(self, events: Sequence[Event]) -> None:
        """Apply logged events, converting the values of all their new trials in one go."""
        new = [event for event in events if event.kind in ("ask", "add")]
        if new:
            no_note = np.full(NOTE_SIZE, np.nan).tobytes()
            self.stage(
                _matrix([event.params for event in new], self.params.shape[1]),
                _matrix([event.context for event in new], self.contexts.shape[1]),
                _matrix([event.point for event in new], self.space.n_params),
                _matrix([event.note or no_note for event in new], NOTE_SIZE),
            )
        for event in events:
            self.apply(event)

    def stage(self, params: Array, contexts: Array, points: Array, notes: Array | None) -> None:
        """Hold the values of the next trials, which exist once their events are applied."""
        first, stop = self.count, self.count + len(params)
        if stop > len(self.states):
            self._grow(stop)
        new = first if stop == first + 1 else slice(first, stop)  # an index is the quicker
        self.params[new] = params
        self._points[new] = points
        self._notes[new] = np.nan if notes is None else notes
        if contexts.size:
            self._set_contexts(new, contexts)

    def apply(self, event: Event) -> None:
        """Apply one event."""
        kind, trial = event.kind, event.trial
        if kind == "ask" or kind == "add":
            if trial != self.count:
                raise ValueError(f"trial {trial} where trial {self.count} was due")
            if kind == "add":
                self._place(trial, event.ran_at)
            self.begin(1, event.at, event.owner, event.seen or 0, event.key)
        elif kind == "settings":
            self._change_settings(Settings.decode(event.text or ""))
        elif not 0 <= trial < self.count:
            raise ValueError(f"a {kind} for trial {trial}, which was never asked")
        elif kind != "claim":
            self._end(event)
        elif trial in self.pending:
            self.pending[trial] = event.owner
            self.claimed_at[event.owner] = event.at

    def begin(self, n: int, at: float, owner: str, seen: int, key: str | None) -> None:
        """Make the next `n` staged trials pending. Their search had read `seen` results."""
        first = self.count
        trial, self.count = first, first + n
        while trial < self.count:  # for one trial, making a range costs more than the loop
            self.asked_at[trial] = at
            self.pending[trial] = owner
            trial += 1
        if key is not None:
            self.keys[key] = first
        if self.last_mark < seen <= len(self.learned):
            self.marks.append(seen)
            self.last_mark = seen
        if first not in self.ran_at:
            self._latest = at

    def finish(self, trial: int, reward: float, at: float, state: int = TOLD) -> None:
        """Give a pending trial its first outcome."""
        del self.pending[trial]
        self.told_at[trial] = at
        self._set_outcome(trial, state, reward)
        if state == DISCARDED:
            self._unlearned.add(trial)
        else:
            self.learned.append(trial)

    def _change_settings(self, new: Settings) -> None:
        old, self.settings = self.settings, new
        if self.count == len(self.added):
            self.first_budget = new.budget
        if (new.search, new.options) != (old.search, old.options):
            self.rows[: self.count, NOTE:POINT] = np.nan  # they mean nothing to another search
            self._revise()

    def _place(self, trial: int, ran_at: float | None) -> None:
        self.added.add(trial)
        if ran_at is not None:
            self.ran_at[trial] = ran_at
            if ran_at < self._latest and self.space.drift is not False:
                self._revise()
            self._latest = max(self._latest, ran_at)

    def _end(self, event: Event) -> None:
        trial, state = event.trial, _STATE_AFTER[event.kind]
        reward = self.rewards[trial] if state == DISCARDED else math.nan
        if event.params is not None or event.context is not None:
            self._record_what_ran(event)
        if state == TOLD:
            reward = self._record_result(event)
        if trial in self.pending:
            self.finish(trial, reward, event.at, state)
        else:
            self.reasons.pop(trial, None)
            self._set_outcome(trial, state, reward)
            if trial in self._unlearned:
                self._unlearned.remove(trial)
                self.learned.append(trial)
            else:
                self._revise()
        if event.text is not None:
            self.reasons[trial] = event.text
        if event.info is not None:
            self.infos[trial] = event.info

    def _set_outcome(self, trial: int, state: int, reward: float) -> None:
        if trial not in self.added:
            self.finished += _COUNTS[state] - _COUNTS[self.states[trial]]
        self.states[trial] = state
        self.rewards[trial] = reward
        if abs(reward) > LARGEST:
            reward = math.copysign(LARGEST, reward)
        self._cells[trial, REWARD] = self._sign * reward

    def _record_what_ran(self, event: Event) -> None:
        if event.params is not None:
            self.params[event.trial] = np.frombuffer(event.params)
            self._points[event.trial] = self.problem.param_box.to_unit(self.params[event.trial])
        if event.context is not None:
            self._set_contexts(event.trial, np.frombuffer(event.context))

    def _record_result(self, event: Event) -> float:
        trial, reward = event.trial, event.reward
        if reward is None or (event.reached is None) != (self.space.n_targets == 0):
            raise ValueError(f"an incomplete result for trial {trial}")
        if event.reached is not None:
            reached, cost = np.frombuffer(event.reached), event.cost or 0.0
            self.outcomes[trial] = [*reached, cost]
            scaled = (reached - self.problem.target_box.low) * self.space.target_roots
            self.rows[trial, self._reached_at :] = scaled
            self.rows[trial, COST] = min(max(cost, -LARGEST), LARGEST)
        return reward

    def _set_contexts(self, trials: int | slice, contexts: Array) -> None:
        self.contexts[trials] = contexts
        unit = self.problem.context_box.to_unit(contexts)
        self.rows[trials, self._context_at : self._reached_at] = unit

    def _revise(self) -> None:
        self.marks, self.last_mark = array("q"), 0
        self.epoch += 1

    def _grow(self, needed: int) -> None:
        old = len(self.states)
        extra = max(needed - old, old // 2, 64)

        def longer(matrix: Array) -> Array:
            grown = np.full((old + extra, matrix.shape[1]), np.nan)
            grown[:old] = matrix[:old]
            return grown

        self.rows, self.params = longer(self.rows), longer(self.params)
        self.contexts, self.outcomes = longer(self.contexts), longer(self.outcomes)
        self._points, self._notes = self.rows[:, POINT : self._context_at], self.rows[:, NOTE:POINT]
        self._cells: Any = self.rows.data  # sets one number sooner than NumPy does
        self.rows[old:, TICK] = np.arange(old, old + extra)
        self.rows[old:, COST] = 0.0
        for column in (self.rewards, self.asked_at, self.told_at):
            column.extend(array("d", [math.nan]) * extra)
        self.states += bytes(extra)

    def order_in_time(self) -> None:
        """Set each trial's tick to its rank in time, which differs from its id if backdated."""
        if self.ran_at and self.space.drift is not False:
            times = np.maximum.accumulate(self.asked_at[: self.count])
            times[list(self.ran_at)] = list(self.ran_at.values())
            self.rows[np.argsort(times, kind="stable"), TICK] = np.arange(self.count)

    def results(self, first: int, last: int) -> Array:
        """Return the rows of `learned[first:last]`, less those since discarded."""
        if last - first == 1 and self.states[trial := self.learned[first]] != DISCARDED:
            return self.rows[trial : trial + 1]
        trials = np.array(self.learned[first:last], dtype=np.int64)
        if self.epoch:
            trials = trials[np.frombuffer(self.states, np.uint8)[trials] != DISCARDED]
            trials = trials[np.argsort(self.rows[trials, TICK])] if self.ran_at else trials
        return self.rows.take(trials, axis=0)


def _matrix(blobs: list[bytes | None], width: int) -> Array:
    return np.frombuffer(b"".join(blob or b"" for blob in blobs)).reshape(len(blobs), width)
