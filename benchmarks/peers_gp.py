"""Optuna's `GPSampler` and BoTorch's LogEI with their defaults, as minimisers."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
import optuna
import torch
from botorch.acquisition import (
    AcquisitionFunction,
    LogExpectedImprovement,
    PosteriorMean,
    UpperConfidenceBound,
)
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

from manyways.core.values import Array

OPENING = 10  # trials before the first model, as in Optuna
RESTARTS, RAW_SAMPLES = 5, 256

torch.set_num_threads(1)
optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.filterwarnings("ignore", module="botorch|gpytorch|linear_operator|optuna|benchmarks")

Objective = Callable[[Array], float]


def optuna_study(seed: int, noisy: bool) -> optuna.Study:
    sampler = optuna.samplers.GPSampler(seed=seed, deterministic_objective=not noisy)
    return optuna.create_study(sampler=sampler)


def optuna_ask(study: optuna.Study, size: int) -> tuple[optuna.Trial, Array]:
    trial = study.ask()
    return trial, np.array([trial.suggest_float(f"x{i}", 0, 1) for i in range(size)])


def optuna_add(study: optuna.Study, points: Array, values: Array) -> None:
    ranges = {f"x{i}": optuna.distributions.FloatDistribution(0, 1) for i in range(points.shape[1])}
    for point, value in zip(points.tolist(), values.tolist(), strict=True):
        params = dict(zip(ranges, point, strict=True))
        study.add_trial(optuna.trial.create_trial(params=params, distributions=ranges, value=value))


def run_optuna(
    objective: Objective, size: int, noisy: bool, seed: int, stops: Sequence[int]
) -> list[Array]:
    """Return the best trial in the unit cube at each stop, which is what Optuna recommends."""
    study, found = optuna_study(seed, noisy), []
    for count in range(1, max(stops) + 1):
        trial, point = optuna_ask(study, size)
        study.tell(trial, objective(point))
        if count in stops:
            found.append(np.array(list(study.best_params.values())))
    return found


def botorch_model(points: Array, values: Array) -> SingleTaskGP:
    model = SingleTaskGP(torch.tensor(points), -torch.tensor(values)[:, None])
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model


def botorch_ask(points: Array, values: Array, context: dict[int, float] | None = None) -> Array:
    """Refit and maximise LogEI; or, given the context's columns, UCB with those held."""
    model = botorch_model(points, values)
    if context:
        score = UpperConfidenceBound(model, beta=1.0)
    else:
        score = LogExpectedImprovement(model, best_f=_fitted(model, points).max())
    return _maximise(score, points.shape[1], context)


def _maximise(score: AcquisitionFunction, size: int, context: dict[int, float] | None) -> Array:
    bounds = torch.tensor([[0.0], [1.0]], dtype=torch.float64).expand(2, size)
    best, _ = optimize_acqf(score, bounds, 1, RESTARTS, RAW_SAMPLES, fixed_features=context)
    return best[0].numpy()


def run_botorch(
    objective: Objective, size: int, noisy: bool, seed: int, stops: Sequence[int]
) -> list[Array]:
    """Return the best trial at each stop: as seen, or under noise as the model judges it."""
    torch.manual_seed(seed)
    sobol = torch.quasirandom.SobolEngine(size, scramble=True, seed=seed)
    points = sobol.draw(OPENING, dtype=torch.float64).numpy()
    values, found = np.array([objective(point) for point in points]), []
    while len(points) < max(stops):
        point = botorch_ask(points, values)
        points, values = np.vstack([points, point]), np.append(values, objective(point))
        if len(points) in stops:
            merits = _fitted(botorch_model(points, values), points) if noisy else -values
            found.append(points[merits.argmax()])
    return found


def botorch_policy(
    objective: Objective, n_params: int, contexts: Array, seed: int
) -> Callable[[Array], Array]:
    """Run one trial in each context, and return the policy that maximises the model's mean."""
    torch.manual_seed(seed)
    sobol = torch.quasirandom.SobolEngine(n_params, scramble=True, seed=seed)
    points = np.hstack([sobol.draw(OPENING, dtype=torch.float64).numpy(), contexts[:OPENING]])
    values = np.array([objective(point) for point in points])
    for context in contexts[OPENING:]:
        point = botorch_ask(points, values, dict(enumerate(context, n_params)))
        points, values = np.vstack([points, point]), np.append(values, objective(point))
    mean, size = PosteriorMean(botorch_model(points, values)), points.shape[1]
    return lambda context: _maximise(mean, size, dict(enumerate(context, n_params)))[:n_params]


def _fitted(model: SingleTaskGP, points: Array) -> Array:
    return model.posterior(torch.tensor(points)).mean.detach().numpy()[:, 0]


PEERS = {"Optuna": run_optuna, "BoTorch": run_botorch}
