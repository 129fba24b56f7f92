from concurrent.futures import ThreadPoolExecutor
from typing import ClassVar

import gymnasium
import imageio.v3 as imageio
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict

import manyways as mw
from examples import reacher
from manyways.tasks import GymTask, Hold, Linear, Track


class Cart(gymnasium.Env):
    """A unit mass on a rail, to be pushed to a goal that each reset draws."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 50}
    dt = 0.02

    def __init__(self, render_mode=None, rail=10.0):
        self.render_mode, self.rail = render_mode, rail
        self.action_space = Box(-50.0, 50.0, (1,))
        self.observation_space = Dict(cart=Box(-np.inf, np.inf, (2,)), goal=Box(0.0, 1.0, (1,)))

    def observe(self):
        return {"cart": self.state.astype(np.float32), "goal": np.float32([self.goal])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state, self.goal = np.zeros(2), self.np_random.uniform()
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.state[1] += self.dt * action[0]
        self.state[0] += self.dt * self.state[1]
        off = abs(self.state[0]) > self.rail
        return self.observe(), -((self.state[0] - self.goal) ** 2), off, False, {}

    def render(self):
        picture = np.zeros((4, 400, 3), np.uint8)
        picture[:, : int(300 * self.state[0])] = 255
        return picture


def joints(observation):
    return observation[:1], observation[1:2]


def set_goal(env, context):
    env.goal = context[0]
    return env.observe()


def cart(**options):
    hold = Hold({"place": (0.0, 1.0)}, stiffness=100, damping=20, joints=joints)
    return GymTask(Cart, hold, **{"steps": 80, **options})


def test_linear_feedback_gives_the_return_of_a_loop_written_by_hand():
    task = GymTask("Swimmer-v5", Linear(bias=True), steps=30)
    trial = mw.Study(task.problem, search=mw.PoWER(), seed=3).ask()
    env, total = gymnasium.make("Swimmer-v5"), 0.0
    observation, _ = env.reset(seed=trial.seed)
    for _ in range(30):
        action = np.clip(trial["gain"].reshape(2, 8) @ observation + trial["bias"], -1, 1)
        observation, reward, *_ = env.step(action.astype(np.float32))
        total += reward
    assert task(trial) == pytest.approx(total)
    assert task(trial) != task.play(trial.params, seed=trial.seed + 1).rewards.sum()


def test_a_held_pose_puts_the_fingertip_where_the_geometry_says():
    episode = reacher.task.play({"shoulder": 0.4, "elbow": -1.5}, {"x": 0.1, "y": 0.05})
    tip = 0.1 * np.exp(0.4j) + 0.11 * np.exp(-1.1j)
    np.testing.assert_allclose(episode.reached, [tip.real, tip.imag], atol=1e-3)
    np.testing.assert_allclose(episode.observations[-1, 4:6], [0.1, 0.05])
    assert episode.actions.shape == (50, 2)
    assert dict(reacher.task.problem.targets) == {"x": 1.0, "y": 1.0}


def test_a_tracked_movement_is_followed_and_then_held():
    time = np.linspace(0, 1, 50)
    dmp = mw.DMP.fit(mw.Trajectory(time, np.sin(np.pi * time / 2) ** 2))
    tuning = mw.Tuning(dmp.with_limits(position=(-1, 1.3)), goal=0.2)
    task = GymTask(Cart, Track(tuning, 900, 45, joints), steps=100)
    places = task.play([1.2]).observations[:, 0]
    assert task.problem == tuning.problem
    np.testing.assert_allclose(places[:51], 1.2 * dmp.rollout(dt=0.02).position[:, 0], atol=0.03)
    assert places[-1] == pytest.approx(1.2, abs=1e-4)
    with pytest.raises(mw.LimitError):
        task.play([1.5])


def test_a_written_context_is_in_the_first_observation():
    task = cart(context={"goal": (0, 1)}, write_context=set_goal)
    assert task.play([0.5], [0.25]).observations[0, 2] == 0.25
    with pytest.raises(mw.InputError, match="context is missing"):
        task.play([0.5])


@pytest.mark.parametrize("how", [{}, {"batch": 3}, {"workers": 2}], ids=str)
def test_each_trial_is_asked_in_the_context_that_its_own_episode_draws(how):
    task = GymTask(
        "Reacher-v5",
        Linear(),
        context={"goal": mw.Range(-0.2, 0.2, size=2)},
        read_context=lambda env: env.goal,
        reward=lambda episode: episode.observations[0, 4],  # the target's x
    )
    study = mw.Study(task.problem, search=mw.CREPS(), seed=1)
    study.run(task, 2, contexts=task.contexts(study))
    study.run(task, 7, contexts=task.contexts(study), **how)
    table = study.table()
    assert len(set(table["reward"])) == 7
    np.testing.assert_allclose(table["reward"], table["goal[0]"])


def test_a_context_that_the_environment_did_not_draw_is_refused():
    task = cart(context={"goal": (0, 1)}, read_context=lambda env: env.goal)
    with pytest.raises(mw.InputError, match=r"task.contexts\(study\)"):
        mw.Study(task.problem, search=mw.CREPS()).run(task, 1)


def test_threads_do_not_share_an_environment():
    task = cart(steps=400)
    trials = mw.Study(task.problem, search=mw.PoWER(), seed=0).ask_many(12)
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(task, trials)) == [task(trial) for trial in trials]
    task.close()


def test_targets_are_told_as_what_was_reached_and_its_cost():
    task = cart(
        context={"goal": (0, 1)},
        reached=lambda env: env.state[:1],
        cost=lambda episode: np.abs(episode.actions).max(),
    )
    trial = mw.Study(task.problem, search=mw.CREPS(), seed=0).ask([0.5])
    result = task(trial)
    assert result.reached == pytest.approx(trial["place"], abs=1e-3)
    assert result.cost == pytest.approx(min(100 * trial["place"], 50))


def test_an_episode_ends_where_the_environment_ends_it():
    episode = cart(options={"rail": 0.5}).play([1.0])
    assert episode.terminated
    assert episode.observations[-2, 0] <= 0.5 < episode.observations[-1, 0]


def test_a_gif_runs_in_real_time(tmp_path):
    cart(steps=10).record(tmp_path / "cart.gif", [1.0])
    frames = imageio.imread(tmp_path / "cart.gif")
    assert len(frames) == 5
    assert (np.diff(frames.sum(axis=(1, 2, 3)).astype(int)) > 0).all()
    assert imageio.immeta(tmp_path / "cart.gif")["duration"] == 40


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: GymTask("Swimer-v5", Linear()), "Did you mean"),
        (lambda: GymTask("CartPole-v1", Linear()), "continuous"),
        (lambda: GymTask(Cart(), Linear()), "function that makes it"),
        (lambda: GymTask(Cart, Linear()), "steps="),
        (lambda: GymTask(Cart, Linear, steps=5), "such as Linear"),
        (lambda: cart(context={"goal": (0, 1)}), "never see the context"),
        (lambda: cart(write_context=set_goal), "no context"),
        (lambda: cart(context={"goal": (0, 1)}, targets=["goal"]), "reached="),
        (lambda: cart(cost=len), "goes with reached"),
        (lambda: GymTask("Pendulum-v1", Hold({"a": (0, 1)}, 1, 1)).play([0]), "joints="),
        (lambda: GymTask("Reacher-v5", Hold({"a": (0, 1)}, 1, 1)).play([0]), "takes 2 actions"),
        (lambda: GymTask(Cart, Hold({"a": (0, 1)}, -1, 1), steps=5).play([0]), "stiffness is -1"),
    ],
)
def test_a_task_that_cannot_work_says_why(make, message):
    with pytest.raises(mw.InputError, match=message):
        make()


def test_the_reacher_example_hits_each_target_with_either_elbow(capsys):
    reacher.main()
    lines = capsys.readouterr().out.splitlines()
    assert sorted("elbow +" in line for line in lines) == [False] * 3 + [True] * 3
    assert max(float(line.split()[-2]) for line in lines) < 5
