"""A process that writes to a study until it is killed, and reports each step once it is done."""

import os
import sys

from tests.toy import bowl, toy_study


def write(path, receipts):
    study = toy_study(path=path)
    while True:
        trial = study.ask()
        os.write(receipts, f"asked {trial.id} {os.getpid()}\n".encode())
        study.tell(trial, bowl(trial))
        os.write(receipts, f"told {trial.id} {bowl(trial)!r}\n".encode())


def main(path, kills, writers=4):
    """Keep `writers` going, all creating the study at once, and kill them at random moments."""
    import random
    import signal
    import time

    import manyways.study.study  # noqa: F401  (so that each writer starts at once)

    def start():
        if not (pid := os.fork()):
            write(path, sys.stdout.fileno())
        return pid

    def kill(pid):
        os.kill(pid, signal.SIGKILL)
        assert os.waitpid(pid, 0)[1] == signal.SIGKILL, "a writer died by itself"

    generator = random.Random(0)
    running = [start() for _ in range(writers)]
    try:
        for _ in range(kills):
            time.sleep(generator.uniform(0, 0.06))
            kill(running.pop(generator.randrange(writers)))
            running.append(start())
    finally:
        for pid in running:
            kill(pid)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
