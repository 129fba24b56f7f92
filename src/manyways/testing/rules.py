"""The rules. Each one's docstring is shown to the author of a search that breaks it."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from manyways.core.history import History
from manyways.core.rows import Rows, row_width
from manyways.core.space import Space
from manyways.core.trial import Trial
from manyways.core.values import Array
from manyways.policies.policy import Policy
from manyways.study.proposer import Unfinished
from manyways.study.study import Study
from manyways.testing.bench import SEED, TOP, Bench, height

NEAR = 0.2  # the centre of the cube, where a search starts, is 0.32 from the top of the bowl
SLACK = 0.1  # how much further from the top luck alone may leave one of two runs


class Broken(Exception):
    """What was seen that breaks a rule."""


def _require(holds: Any, seen: str) -> None:
    if not holds:
        raise Broken(seen)


def _require_same(asked: Array, expected: Array, when: str) -> None:
    differs = (asked != expected).any(axis=1)
    first = differs.argmax()
    _require(not differs.any(), f"{when}, trial {first} was {asked[first]}, not {expected[first]}")


def _miss(study: Study) -> float:
    return float(np.linalg.norm(study.policy()() - TOP))


def _require_near(study: Study, when: str) -> None:
    _require(_miss(study) < NEAR, f"{when}, it recommends {study.policy()()}; the top is {TOP}")


def _require_sound(policy: Policy) -> None:
    n_context = policy.problem.context_box.size
    policy.model.validate(len(TOP), n_context)
    ways = policy.model.ways(context := np.full(n_context, 0.4))
    _require(ways, "it lists no way")
    for way in ways:
        _require(all(np.isfinite(part).all() for part in way[:-1]), f"{way} is not finite")
        _require(way.point.min() >= 0 and way.point.max() <= 1, f"{way} is outside the unit cube")
        _require(min(way.reward_std, way.weight) >= 0, f"{way} has a negative size")
        for values in map(np.linalg.eigvalsh, (way.covariance, way.curvature)):
            _require(values[0] >= -1e-8 * values[-1], f"{way} has a negative eigenvalue")
    _require((np.diff([way.reward for way in ways]) <= 0).all(), "its ways are not best first")
    _require(np.allclose(policy(context), ways[0].point), "point() is not the first of ways()")


def _taught(bench: Bench) -> tuple[Space, Any, Array]:
    """Return a state that has been given random trials, and the matrix that held them."""
    space = Space(bench.problem)
    matrix = np.random.default_rng(SEED).random((bench.trials, row_width(space)))
    rows = Rows(matrix, space)
    rows.ticks[:], rows.notes[:] = np.arange(bench.trials), np.nan
    rows.rewards[:], rows.costs[:] = list(map(height, rows.points)), 0.0
    state, before = bench.search.start(space, SEED), matrix.tobytes()
    bench.search.update(state, rows)
    _require(matrix.tobytes() == before, "update() wrote to its results")
    return space, state, matrix


def copies_results(bench: Bench) -> None:
    """The rows given to update() belong to the study. Copy what you keep, and never write there."""
    _, state, matrix = _taught(bench)
    before = cloudpickle.dumps(state)
    matrix[:] = 0.0
    _require(cloudpickle.dumps(state) == before, "its state holds a view of the results")


def proposing_changes_nothing(bench: Bench) -> None:
    """A study resumes by repeating only update(), so propose() must leave the state as it was.

    Key random draws by the seed and `pending.key`, and put what you must remember in the note.
    """
    space, state, _ = _taught(bench)
    pending = Unfinished(History(bench.problem, space))
    pending.next_id = pending.key = bench.trials
    before = cloudpickle.dumps(state)
    bench.search.propose(state, np.full((3, space.n_context), 0.5), pending)
    _require(cloudpickle.dumps(state) == before, "propose() changed the state")
    if space.n_context and (choose := getattr(bench.search, "choose_contexts", None)):
        choose(state, 3, pending)
        _require(cloudpickle.dumps(state) == before, "choose_contexts() changed the state")


def proposals_follow_the_seed(bench: Bench) -> None:
    """Trials asked side by side must differ, and must depend on the seed and on nothing else."""

    def ten(seed: int) -> Array:
        study, context = bench.study(seed), [0.5] * len(bench.problem.context)
        singly = [study.ask(context).params for _ in range(6)]
        return np.vstack([singly, study.ask_many(4, [context] * 4).params])

    asked = ten(SEED)
    _require(len(np.unique(asked, axis=0)) == 10, "ten asks with no tell gave a point twice")
    _require_same(ten(SEED), asked, "with the same seed again")
    _require((ten(SEED + 1) != asked).any(), "another seed gave the same ten trials")


def policies_are_sound(bench: Bench) -> None:
    """From the first success on, policy() gives a model that lists finite ways and can be saved."""
    study = bench.study()
    bench.play(study, 1)
    for policy in (study.policy(), bench.unbroken[0].policy()):
        _require_sound(policy)
        with tempfile.TemporaryDirectory() as folder:
            policy.save(path := Path(folder, "policy.json"))
            loaded = Policy.load(path)
        context = [0.3] * len(bench.problem.context)
        _require((loaded(context) == policy(context)).all(), "once saved, it answers otherwise")


def looking_changes_nothing(bench: Bench) -> None:
    """Asking for the policy must not change later trials. Keep all that changes in the state."""
    study, asked = bench.study(), []
    for _ in range(bench.trials):
        asked.append(bench.play(study, 1))
        study.policy()
    _require_same(np.vstack(asked), bench.unbroken[1], "with policy() called after every trial")


def resumes_exactly(bench: Bench) -> None:
    """A reopened study goes on as an unbroken one, so the state must follow from its updates."""
    half = bench.trials // 2
    with tempfile.TemporaryDirectory() as folder:
        with bench.study(path=(path := Path(folder, "check.study"))) as study:
            first = bench.play(study, half)
        with Study.open(path, bench.search) as study:
            second = bench.play(study, bench.trials - half)
    _require_same(np.vstack([first, second]), bench.unbroken[1], f"reopened after {half} trials")


def learns(bench: Bench) -> None:
    """A search maximises, and its policy must get closer to the top of a bowl."""
    _require_near(bench.unbroken[0], f"after {bench.trials} trials")


def forgets_a_typo(bench: Bench) -> None:
    """After a correction the state starts afresh and is given all results at once.

    The policy must then be as good as with no typo, whatever the old notes say.
    """
    study = bench.study()
    bench.play(study, bench.trials - 6)
    mistyped = study.ask()
    study.tell(mistyped, 1000.0)
    bench.play(study, 5)
    study.correct(mistyped, bench.result(mistyped))
    miss, clean = _miss(study), _miss(bench.unbroken[0])
    _require(miss < clean + SLACK, f"it misses the top by {miss:.2f}, and by {clean:.2f} untouched")
    _require(study.policy().optima()[0].reward < 10, "it still predicts the mistyped reward")
    bench.play(study, 2)


def learns_from_others(bench: Bench) -> None:
    """Results may come in any order, twice over, with other parameters, or with no note at all."""
    study = bench.study()
    for point in np.random.default_rng(SEED).random((bench.trials, len(TOP))):
        study.add(point, height(point))
    _require_near(study, f"given {bench.trials} trials that were run elsewhere")
    study.add(TOP, 0.0)
    study.add(TOP, -0.01)
    for trial in reversed(study.ask_many(6)[1:]):  # the first never comes back
        ran = trial.params.round(1)
        study.tell(trial, height(ran), params=ran)
        bench.play(study, 1)
    _require_sound(study.policy())


def survives_failures(bench: Bench) -> None:
    """A failed trial has the reward NaN. Any number may fail, the first ones too."""

    def result(trial: Trial) -> float | None:
        return None if trial.id < 8 or trial["x"] > 0.85 else height(trial.params)

    study = bench.study()
    bench.play(study, bench.trials + 8, result)
    _require_sound(study.policy())
    _require_near(study, "where the first trials and all with x > 0.85 fail")


def ignores_the_scale_of_rewards(bench: Bench) -> None:
    """Rewards may be huge or tiny, hold one vast penalty, or be all equal."""
    scalings: dict[str, Callable[[Trial], float]] = {
        "near 1e12": lambda trial: 1e12 * (1 + height(trial.params)),
        "near 1e-12": lambda trial: 1e-12 * height(trial.params),
        "with one of -1e9": lambda trial: -1e9 if trial.id == 4 else height(trial.params),
    }
    for name, result in scalings.items():
        study = bench.study()
        bench.play(study, bench.trials, result)
        _require_sound(study.policy())
        _require_near(study, f"on rewards {name}")
    study = bench.study()
    latest = bench.play(study, bench.trials, lambda _: 1.0)[-10:]
    _require_sound(study.policy())
    _require(np.ptp(latest, axis=0).max() > 0.01, "on equal rewards it stops exploring")


# These hold on any problem. The others need to know where the top is.
EXACT = (
    copies_results,
    proposing_changes_nothing,
    proposals_follow_the_seed,
    policies_are_sound,
    looking_changes_nothing,
    resumes_exactly,
)
ALL = (
    *EXACT,
    learns,
    forgets_a_typo,
    learns_from_others,
    survives_failures,
    ignores_the_scale_of_rewards,
)
