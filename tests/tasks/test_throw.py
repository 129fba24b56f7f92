import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from manyways.core.trial import Origin, Trial
from manyways.tasks.throw import AXES, GRID, LINKS, START, Throw


def trial_of(task, params, target, id=0):
    origin = Origin(task.problem.param_box, task.problem.context_box, 0)
    return Trial(id, np.array(params, float), np.array(target, float), origin)


def tool_position(angles):
    frame, position = Rotation.identity(), np.zeros(3)
    for axis, link, angle in zip(AXES, LINKS, angles, strict=True):
        frame = frame * Rotation.from_euler(axis, angle)
        position += frame.apply([0, 0, link])
    return position


def test_the_reference_figures_hold():
    task = Throw()
    misses = [np.hypot(*(task.outcome(task.best_params(aim))[:2] - aim)) for aim in GRID]
    assert np.mean([task.best_reward(aim) for aim in GRID]) == pytest.approx(-0.1117, abs=5e-5)
    assert np.mean(misses) == pytest.approx(0.026, abs=5e-4)
    assert task.regret(lambda target: [0.0, 1.0]) == pytest.approx(0.85, abs=5e-3)
    assert task.outcome([0.0, 0.2])[0] == pytest.approx(28, abs=0.1)


def test_a_throw_agrees_with_the_integrated_equation_of_motion():
    g0, tau = 0.7, 1.3
    goal = np.array([g0, 0, 0, 0, 0, 0])

    def slope(time, state):
        return np.r_[state[6:], 25 * (6.25 * (goal - state[:6]) - tau * state[6:]) / tau**2]

    times = np.linspace(0, tau, 101)
    states = solve_ivp(slope, (0, tau), np.r_[START, [0] * 6], t_eval=times, rtol=1e-9, atol=1e-12)
    angles, rates = states.y[:6, 25], states.y[6:, 25]
    position = tool_position(angles)
    velocity = (tool_position(angles + 1e-7 * rates) - position) / 1e-7
    flight = np.roots([-9.81 / 2, velocity[2], position[2]]).max()
    cost = 0.01 * np.sum(states.y[6:] ** 2) * tau / 100
    expected = [*(position + flight * velocity)[:2], cost]
    assert Throw().outcome([g0, tau]) == pytest.approx(expected, abs=1e-5)


def test_targets_tell_the_parts_of_the_same_reward():
    plain, parts = Throw(noise=0.02), Throw(noise=0.02, targets=True)
    result = parts(trial_of(parts, [0.3, 1.1], [2.0, 0.5]))
    reward = -np.sum(np.subtract(result.reached, [2.0, 0.5]) ** 2) - result.cost
    assert plain(trial_of(plain, [0.3, 1.1], [2.0, 0.5])) == pytest.approx(reward)


def test_noise_scatters_the_landing_point():
    task = Throw(noise=0.02, targets=True)
    landings = [task(trial_of(task, [0, 1], [2, 0], id)).reached for id in range(500)]
    assert np.std(landings, axis=0) == pytest.approx([0.02, 0.02], rel=0.1)


@pytest.mark.parametrize("corner", [(1.0, -1.0), (2.5, 1.0)])
def test_the_weights_reach_the_corners_of_the_area(corner):
    task = Throw(all_weights=True)
    assert task.outcome(task.best_params(corner))[:2] == pytest.approx(corner, abs=0.02)


@pytest.mark.parametrize("all_weights", [False, True])
def test_the_papers_start_is_the_unforced_throw_and_is_not_the_default(all_weights):
    task = Throw(all_weights=all_weights, paper_start=True)
    assert task.outcome(task.problem.start) == pytest.approx(Throw().outcome([0, 1]))
    assert Throw(all_weights=all_weights).problem.start is None
