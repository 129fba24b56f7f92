import dataclasses

import numpy as np
import pytest

import manyways as mw
from manyways.core.rows import Rows
from manyways.testing import ConformanceError, check_search

BUILT_IN = ["PoWER", "SplitMergeEM", "CREPS"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_searches_conform(name):
    check_search(getattr(mw, name)())


class KeepsAView(mw.PoWER):
    def update(self, state, results):
        super().update(state, results)
        state.last = results.points


class WritesToResults(mw.PoWER):
    def update(self, state, results):
        results.rewards[:] -= 1
        super().update(state, results)


class CountsProposals(mw.PoWER):
    def propose(self, state, contexts, pending):
        state.memory.seed += 1
        return super().propose(state, contexts, pending)


class Unseeded(mw.PoWER):
    def propose(self, state, contexts, pending):
        return np.random.default_rng().random((len(contexts), 2)), None


class RepeatsItself(mw.PoWER):
    def propose(self, state, contexts, pending):
        return np.full((len(contexts), 2), 0.5), None


class LeavesTheCube(mw.PoWER):
    def propose(self, state, contexts, pending):
        return super().propose(state, contexts, pending)[0] + 1, None


class NeedsTwoTrials(mw.PoWER):
    def policy(self, state):
        state.memory.matrix[1]
        return super().policy(state)


class NoticesLooks(mw.PoWER):
    def start(self, space, seed):
        space.looks = 0  # copies of a state share its space
        return super().start(space, seed)

    def propose(self, state, contexts, pending):
        points, _ = super().propose(state, contexts, pending)
        return points * 0.999**state.memory.space.looks, None

    def policy(self, state):
        state.memory.space.looks += state.memory.successes < 30
        return super().policy(state)


@dataclasses.dataclass(frozen=True)
class RemembersOutsideItsState(mw.PoWER):
    proposed: list = dataclasses.field(default_factory=list)

    def start(self, space, seed):
        self.proposed.clear()
        return super().start(space, seed)

    def propose(self, state, contexts, pending):
        self.proposed.append(pending.key)
        return super().propose(state, contexts, pending)[0] * 0.9999 ** len(self.proposed), None


class Edited(mw.PoWER):
    def update(self, state, results):
        rows = Rows(results.matrix.copy(), results.space)
        self.edit(rows, state)
        super().update(state, rows)


class Minimises(Edited):
    def edit(self, rows, state):
        rows.rewards[:] *= -1


class ReadsOneResultOfMany(mw.PoWER):
    def update(self, state, results):
        super().update(state, Rows(results.matrix[:1], results.space))


class TrustsItsNotes(Edited):
    def propose(self, state, contexts, pending):
        return super().propose(state, contexts, pending)[0], np.zeros((len(contexts), 4))

    def edit(self, rows, state):
        rows.rewards[np.isnan(rows.notes[:, 0])] = np.nan


class TakesFailureForSuccess(Edited):
    def edit(self, rows, state):
        rows.rewards[rows.failed] = 5.0


class RoundsRewards(Edited):
    def edit(self, rows, state):
        rows.rewards[:] = rows.rewards.round(6) - 1e-9 * rows.ticks


@pytest.mark.parametrize(
    ("kind", "rule", "seen"),
    [
        (KeepsAView, "copies_results", "holds a view"),
        (WritesToResults, "copies_results", "wrote to its results"),
        (CountsProposals, "proposing_changes_nothing", "changed the state"),
        (Unseeded, "proposals_follow_the_seed", "same seed again"),
        (RepeatsItself, "proposals_follow_the_seed", "a point twice"),
        (LeavesTheCube, "proposals_follow_the_seed", r"within \[0, 1\]"),
        (NeedsTwoTrials, "policies_are_sound", "raised IndexError"),
        (NoticesLooks, "looking_changes_nothing", "trial 1 was"),
        (RemembersOutsideItsState, "resumes_exactly", "trial 30 was"),
        (Minimises, "learns", "the top is"),
        (ReadsOneResultOfMany, "forgets_a_typo", "misses the top"),
        (TrustsItsNotes, "learns_from_others", "raised"),
        (TakesFailureForSuccess, "survives_failures", "the top is"),
        (RoundsRewards, "ignores_the_scale_of_rewards", "near 1e-12"),
    ],
)
def test_a_broken_search_is_told_which_rule_it_breaks(kind, rule, seen):
    with pytest.raises(ConformanceError, match=f"{kind.__name__} breaks the rule '{rule}'.*{seen}"):
        check_search(kind())


def test_what_is_no_search_is_refused():
    with pytest.raises(mw.InputError, match="give an instance"):
        check_search(mw.PoWER)
