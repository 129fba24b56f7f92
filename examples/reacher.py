"""Learn to reach any target with Gymnasium's Reacher-v5, with the elbow either way.

Run `python examples/reacher.py`. It needs the `sim` extra. Add a file name to record a GIF, and
on a machine with no screen set MUJOCO_GL=egl.
"""

import sys

import numpy as np

import manyways as mw
from manyways.tasks import GymTask, Hold

TRIALS = 60


def place_target(env, target):
    """Move the target's marker, whose slides are the model's last two joints."""
    positions = env.data.qpos.copy()
    positions[-2:] = target
    env.set_state(positions, env.data.qvel.copy())


def fingertip(env):
    return env.get_body_com("fingertip")[:2]


task = GymTask(
    "Reacher-v5",
    Hold({"shoulder": (-2.6, 2.6), "elbow": (-2.8, 2.8)}, stiffness=1.0, damping=0.14),
    context={"x": (0.07, 0.16), "y": (-0.08, 0.08)},  # metres
    write_context=place_target,
    reached=fingertip,
)


def main(gif=None):
    study = mw.Study(task.problem, seed=0, budget=TRIALS)
    study.run(task, TRIALS)
    policy = study.policy()
    for target in ([0.09, -0.06], [0.12, 0.0], [0.15, 0.06]):
        for way in policy.optima(target)[:2]:
            miss = np.linalg.norm(task.play(way, target).reached - target)
            print(
                f"target {target}: shoulder {way['shoulder']:+.2f}, elbow {way['elbow']:+.2f}, "
                f"misses by {1000 * miss:.1f} mm"
            )
    if gif:
        task.record(gif, policy(target), target)


if __name__ == "__main__":
    main(*sys.argv[1:])
