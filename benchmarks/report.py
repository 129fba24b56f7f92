"""The report: its time and size on 100,000 trials (large), and whether it is right (truth)."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import manyways as mw
from benchmarks.harness import main, seconds, show
from manyways.report import verdicts, write_report
from manyways.report.findings import Findings

LARGE = 100_000
FEW, MANY = (15, 30, 60, 120), (50, 100, 200, 400, 800, 1600, 3200)
SEARCHES = {
    "Surrogate": FEW,
    "BOCPS": FEW,
    "Mixture": MANY,
    "PoWER": MANY,
    "SplitMergeEM": MANY,
    "CREPS": MANY,
}
# Parameters, context entries, peaks and noise.
SHAPES = ((1, 0, 2, 0.02), (2, 0, 3, 0.0), (2, 0, 2, 0.1), (5, 0, 1, 0.02), (2, 1, 2, 0.02))


class Hills:
    """Gaussian hills in random places, the highest of height one, that slide with the context."""

    def __init__(self, size: int, n_context: int, peaks: int, noise: float, seed: int) -> None:
        self.rng, self.noise = np.random.default_rng(seed), noise
        context = {f"c{entry}": (0, 1) for entry in range(n_context)}
        self.problem = mw.Problem({"w": mw.Range(0, 1, size=size)}, context)
        self.tops = self.rng.uniform(0.2, 0.8, (peaks, size))
        self.widths = self.rng.uniform(0.08, 0.16, (peaks, size)) * size**0.5
        self.slide = self.rng.uniform(-0.3, 0.3, (n_context, size))
        self.heights = np.linspace(1, 0.7, peaks)

    def height(self, params: Any, context: Any) -> float:
        """Return the reward without noise."""
        offsets = (params - self.tops - (context - 0.5) @ self.slide) / self.widths
        return float(np.max(self.heights * np.exp(-np.square(offsets).sum(axis=1) / 2)))

    def __call__(self, trial: mw.Trial) -> float:
        return self.height(trial.params, trial.context) + self.noise * self.rng.normal()


def large(seeds: range) -> None:
    """Time a report as a user meets it: on a study that is opened from its file."""
    cases = {
        "default, 2 parameters": (None, (2, 0, 3, 0.02), 1),
        "default, 10 parameters, 2 of context, batches of 100": (None, (10, 2, 2, 0.02), 100),
        "PoWER, 60 parameters, batches of 100": (mw.PoWER(), (60, 0, 1, 0.02), 100),
    }

    def rows(folder: Path) -> Iterator[list[Any]]:
        page = folder / "report.html"
        for number, (name, (search, shape, batch)) in enumerate(cases.items()):
            hills, path = Hills(*shape, seeds[0]), folder / f"{number}.study"
            with mw.Study(hills.problem, search, path, seeds[0], budget=LARGE) as study:
                study.run(partial(sometimes_failing, hills), LARGE, batch=batch)
            spent = seconds(lambda path=path: write_report(mw.Study.open(path), page))
            yield [name, spent, page.stat().st_size / 1e6]

    with tempfile.TemporaryDirectory() as folder:
        show([f"Report on {LARGE:,} trials", "CPU seconds", "MB"], rows(Path(folder)))


def sometimes_failing(task: Callable[[mw.Trial], float], trial: mw.Trial) -> float:
    """Fail near one edge, each time for a reason of its own."""
    if trial.params[0] > 0.9:
        raise mw.TrialFailed(f"the first joint hit its stop in trial {trial.id}")
    return task(trial)


def truth(seeds: range) -> None:
    """Compare each verdict with the real error, and with what twice the trials really gain."""
    errors, gains = defaultdict(list), defaultdict(list)
    for name in SEARCHES:
        for shape in SHAPES:
            if shape[1] and name in ("PoWER", "SplitMergeEM"):
                continue
            for seed in seeds:
                for sure, error, more, gain in judged(name, Hills(*shape, seed), seed):
                    errors[sure.removesuffix(", with a tie")].append(error)
                    gains[more].append(gain)
    show(
        ["How sure is that?", "reports", "median error", "share with an error over 0.05"],
        (
            [answer, len(e), np.median(e), np.mean(np.array(e) > 0.05)]
            for answer, e in errors.items()
        ),
    )
    show(
        ["Will more trials help?", "reports", "mean gain", "share over 0.005", "share over 0.05"],
        (
            [answer, len(g), np.mean(g), *(np.mean(np.array(g) > least) for least in (0.005, 0.05))]
            for answer, g in gains.items()
        ),
    )


def judged(name: str, hills: Hills, seed: int) -> Iterator[tuple[str, float, str, float]]:
    """Yield both verdicts at each length of a study, each with what turned out."""
    study, (first, *later) = mw.Study(hills.problem, getattr(mw, name)(), seed=seed), SEARCHES[name]
    study.run(hills, first)
    for until in later:
        found = Findings.of(study)
        study.run(hills, until)
        before, after = (
            np.mean([hills.height(policy(context), context) for context in found.contexts])
            for policy in (found.policy, study.policy())
        )
        error = abs(found.best.reward - hills.height(found.best.params, found.context))
        yield (
            verdicts.certainty(found).answer,
            error,
            verdicts.outlook(found).answer,
            after - before,
        )


if __name__ == "__main__":
    main({"large": large, "truth": truth}, __doc__, seeds=5)
