"""What every benchmark shares: its arguments, its clock, its cache and its table."""

import argparse
import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

OUTPUT = Path(__file__).parent / "output"
FIRST_SEED = 1000  # defaults were tuned on lower seeds only

Part = Callable[[range], None]


def main(parts: Mapping[str, Part], description: str | None, seeds: int = 20) -> None:
    """Call the parts named on the command line, or all of them, each with the seeds to use."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"no part is named {min(unknown)}; choose from {', '.join(parts)}")
    with threadpool_limits(1):
        for name in given.parts or parts:
            parts[name](range(given.first_seed, given.first_seed + given.seeds))


def seconds(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> float:
    """Return how long one call takes, in CPU time unless another clock is given."""
    began = clock()
    work()
    return clock() - began


def cached(name: str, compute: Callable[[], Any]) -> Any:
    """Return a peer's result as JSON data, computed once. Never use this for a time."""
    path = OUTPUT / "cache" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def show(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{float(f'{cell:.3g}'):,g}" if isinstance(cell, float) else cell for cell in row)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
