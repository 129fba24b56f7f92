"""Rewards with known optima, and a short way to run `Mixture` on them."""

import numpy as np

import manyways as mw

HIMMELBLAU = np.array([(3, 2), (-2.805118, 3.131312), (-3.77931, -3.283186), (3.584428, -1.848126)])
NARROW, BROAD = np.array([0.8, 0.75]), np.array([0.3, 0.35])


def himmelblau(x):
    return -((x[0] ** 2 + x[1] - 11) ** 2) - (x[0] + x[1] ** 2 - 7) ** 2


def bump(x, top, width):
    return np.exp(-0.5 * np.sum(((x - top) / width) ** 2))


def narrow_and_broad(x):
    return max(bump(x, NARROW, 0.03), 0.8 * bump(x, BROAD, 0.15))


def bowl(top):
    return lambda x: -np.sum((x - top) ** 2)


def new_study(size=2, low=0.0, high=1.0, seed=0, check=None, **problem):
    problem = mw.Problem({"x": mw.Range(low, high, size=size)}, **problem)
    return mw.Study(problem, mw.Mixture(), seed=seed, check=check)


def play(study, reward, trials, noise=0.0):
    """Run more trials. `reward` takes the parameters, then the context. None is a failure."""
    generator = np.random.default_rng(len(study.table()["id"]))
    for _ in range(trials):
        trial = study.ask("choose")
        value = reward(trial.params, *trial.context)
        if value is None:
            study.fail(trial)
        else:
            study.tell(trial, value + noise * generator.normal())
    return study


def listed(study, context=None):
    return np.array([optimum.params for optimum in study.policy().optima(context)])


def matches(points, optima, within):
    """Say whether the points are exactly these optima, one each."""
    near = np.linalg.norm(points[:, None] - np.asarray(optima), axis=2) < within
    return len(points) == len(optima) and near.any(axis=0).all()


def with_context(size=2, seed=0):
    return new_study(size, seed=seed, context={"c": (0, 1)})


def sliding_tops(context):
    return np.array([[0.15 + 0.3 * context, 0.25], [0.8, 0.9 - 0.4 * context**2]])


def sliding_pair(x, context):
    """Two ways, of which the first is the better below a context of one half."""
    first, second = sliding_tops(context)
    return max(
        (1 - 0.4 * context) * bump(x, first, 0.1), (0.6 + 0.4 * context) * bump(x, second, 0.1)
    )
