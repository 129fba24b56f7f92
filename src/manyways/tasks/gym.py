"""A task made of a Gymnasium environment and a controller."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manyways.core.errors import InputError, needs_extra
from manyways.core.files import PathLike, write_bytes
from manyways.core.problem import Problem
from manyways.core.result import Result
from manyways.core.trial import Origin, Trial
from manyways.core.values import Array, floats, show, whole
from manyways.tasks.controllers import Controller

with needs_extra("sim"):
    import gymnasium
    import imageio.v3 as imageio

if TYPE_CHECKING:
    from manyways.study.study import Study

GIF_RATE = 25  # frames a second at most; browsers slow down much quicker GIFs
GIF_FRAMES = 200  # a longer episode skips steps, as every frame is held in memory
SAME_CONTEXT = 1e-5  # of a range: room for a context that the environment keeps as float32


class Episode(NamedTuple):
    """What happened, with a row for each step. `observations` also has the one after the reset."""

    observations: Array
    actions: Array
    rewards: Array
    terminated: bool  # ended by the environment, as by a fall, and not by the step limit
    reached: Array | None


class GymTask:
    """Runs one episode for each trial, seeded by it: `Study(task.problem).run(task, 100)`.

    `env` is a Gymnasium id, or a function that makes the environment; either gets `options` as
    keywords. `steps` limits an episode. Other arguments, such as `context`, go to the `Problem`.

    These are given the unwrapped environment:

    - `write_context(env, context)` applies the context after the reset. If that changes the
      observation, it returns the new one.
    - `read_context(env)` returns the context that the reset drew. See `contexts`.
    - `reached(env)` returns what was reached in the end. The context is then all `targets`,
      unless they are named.

    `reward(episode)` replaces the sum of the environment's rewards, and `cost(episode)` goes with
    `reached`. Both may raise `TrialFailed`.
    """

    def __init__(
        self,
        env: str | Callable[..., Any],
        controller: Controller,
        *,
        steps: int | None = None,
        options: Mapping[str, Any] | None = None,
        write_context: Callable[[Any, Array], Any] | None = None,
        read_context: Callable[[Any], Any] | None = None,
        reached: Callable[[Any], Any] | None = None,
        reward: Callable[[Episode], float] | None = None,
        cost: Callable[[Episode], float] | None = None,
        **problem: Any,
    ) -> None:
        if not hasattr(controller, "begin") or isinstance(controller, type):
            raise InputError(f"controller is {show(controller)}; give one such as Linear()")
        self._make = functools.partial(_maker(env, steps), **(options or {}))
        self._controller, self._write, self._read = controller, write_context, read_context
        self._reached, self._reward, self._cost = reached, reward, cost
        self._idle: list[Any] = []
        with self._borrowed() as made:
            self.steps = _episode_length(made, steps)
            problem = {**controller.problem(made), **problem}
        if reached is not None and not problem.get("targets"):
            problem["targets"] = list(problem.get("context") or ())
        self.problem = Problem(**problem)
        self._refuse_mismatched_hooks()

    def _refuse_mismatched_hooks(self) -> None:
        context, targets = self.problem.context, self.problem.targets
        if not context and (self._write or self._read or self._reached):
            raise InputError("the task has no context; declare it, as in context={'x': (0, 1)}")
        if targets and (self._reward or not self._reached):
            raise InputError("with targets, give reached= and perhaps cost=, but no reward=")
        if self._cost and not targets:
            raise InputError("cost= goes with reached=; without targets, give reward=")
        if len(context) > len(targets) and not (self._write or self._read):
            raise InputError(
                "the environment would never see the context; give write_context= or read_context="
            )

    def __call__(self, trial: Trial) -> float | Result:
        """Run the trial's episode."""
        episode = self.play(trial)
        if episode.reached is not None:
            return Result(reached=episode.reached, cost=self._cost(episode) if self._cost else None)
        return self._reward(episode) if self._reward else float(episode.rewards.sum())

    def play(self, params: Any, context: Any = None, seed: int = 0) -> Episode:
        """Run one episode for an optimum or a policy's answer, or repeat that of a trial."""
        with self._borrowed() as env:
            return self._episode(env, params, context, seed)

    def record(self, path: PathLike, params: Any, context: Any = None, seed: int = 0) -> Episode:
        """Do as `play`, and save the episode as a GIF that runs in real time."""
        with _checked(self._make(render_mode="rgb_array")) as env:
            rate = env.metadata.get("render_fps") or GIF_RATE
            stride, frames = math.ceil(max(rate / GIF_RATE, self.steps / GIF_FRAMES)), []

            def watch(step: int) -> None:
                if step % stride == 0:
                    frames.append(_picture(env))

            episode = self._episode(env, params, context, seed, watch)
        pause = 1000 * stride / rate  # milliseconds
        gif = imageio.imwrite("<bytes>", frames, extension=".gif", duration=pause, loop=0)
        write_bytes(path, gif)
        return episode

    def context(self, seed: int) -> Array:
        """Return the context that the environment draws when reset with this seed."""
        with self._borrowed() as env:
            env.reset(seed=whole(seed, "seed", least=0))
            return self._drawn(env)

    def contexts(self, study: "Study") -> Iterator[Array]:
        """Yield the context that each of a study's next trials will meet, for `run(contexts=)`."""
        origin = Origin(self.problem.param_box, self.problem.context_box, study.seed)
        coming, unknown = -1, np.empty(0)
        while True:
            coming = max(coming + 1, study.status()["trials"])
            yield self.context(Trial(coming, unknown, unknown, origin).seed)

    def close(self) -> None:
        """Close the environments that were kept for the next episode."""
        while self._idle:
            self._idle.pop().close()

    def _episode(
        self,
        env: Any,
        params: Any,
        context: Any,
        seed: int,
        watch: Callable[[int], None] | None = None,
    ) -> Episode:
        if isinstance(params, Trial):
            context, seed = params.context, params.seed
        values = self.problem.param_box.flatten(getattr(params, "params", params), "params")
        observation = self._reset(env, context, whole(seed, "seed", least=0))
        act, advance, space = self._controller.begin(env, values), env.step, env.action_space
        low, high, shape, dtype = space.low.ravel(), space.high.ravel(), space.shape, space.dtype
        observations, actions, rewards = [observation.copy()], [], []
        for step in range(self.steps):
            if watch:
                watch(step)
            # np.clip takes several times as long as this.
            action = np.minimum(np.maximum(act(step, observation), low), high).astype(dtype)
            observation, reward, terminated, truncated, _ = advance(action.reshape(shape))
            observations.append(observation.copy())
            actions.append(action)
            rewards.append(reward)
            if terminated or truncated:
                break
        reached = floats(self._reached(env.unwrapped), "reached") if self._reached else None
        return Episode(
            np.array(observations), np.array(actions), np.array(rewards), bool(terminated), reached
        )

    def _reset(self, env: Any, context: Any, seed: int) -> Array:
        observation, _ = env.reset(seed=seed)
        if self._write:
            if context is None:
                raise InputError(f"the context is missing; give {list(self.problem.context)}")
            changed = self._write(env.unwrapped, self.problem.context_box.read(context))
            if changed is not None:
                observation = gymnasium.spaces.flatten(env.unwrapped.observation_space, changed)
        if self._read and context is not None:
            box, drawn = self.problem.context_box, self._drawn(env)
            if (np.abs(drawn - box.read(context)) > SAME_CONTEXT * (box.high - box.low)).any():
                raise InputError(
                    f"the environment is at {box.describe(drawn)}, not in the context asked for; "
                    "run with contexts=task.contexts(study), from one process"
                )
        return observation

    def _drawn(self, env: Any) -> Array:
        if self._read is None:
            raise InputError("the task cannot read a context; give it read_context=")
        return self.problem.context_box.flatten(self._read(env.unwrapped), "the context read")

    @contextmanager
    def _borrowed(self) -> Iterator[Any]:
        """Lend an environment. Threads that run at once each get their own."""
        try:
            env = self._idle.pop()
        except IndexError:
            env = _checked(self._make())
        try:
            yield env
        finally:
            self._idle.append(env)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle": []}


def _maker(env: Any, steps: int | None) -> Callable[..., Any]:
    if callable(env):
        return env
    if not isinstance(env, str):
        raise InputError(f"env is {show(env)}; give its id, or a function that makes it")
    try:
        # The spec, unlike the id, also serves in a worker, where nobody has registered it.
        spec = gymnasium.spec(env)
    except gymnasium.error.Error as error:
        raise InputError(f"cannot make {env!r}: {error}") from None
    limit = None if steps is None else whole(steps, "steps")
    return functools.partial(gymnasium.make, spec, limit, disable_env_checker=True)


def _checked(env: Any) -> Any:
    """Return the environment with flat observations, if its actions are continuous."""
    actions, observations = env.action_space, env.observation_space
    if not isinstance(actions, gymnasium.spaces.Box) or actions.dtype.kind != "f":
        raise InputError(f"the actions are {actions}; give an environment with continuous ones")
    if isinstance(observations, gymnasium.spaces.Box) and len(observations.shape) == 1:
        return env
    return gymnasium.wrappers.FlattenObservation(env)


def _picture(env: Any) -> Array:
    try:
        return np.array(env.render())
    except Exception as error:
        error.add_note("Without a screen, MuJoCo draws only if Python starts with MUJOCO_GL=egl.")
        raise


def _episode_length(env: Any, steps: int | None) -> int:
    steps = getattr(env.spec, "max_episode_steps", None) if steps is None else steps
    if steps is None:
        raise InputError("the environment sets no limit on an episode; give steps=")
    return whole(steps, "steps")
