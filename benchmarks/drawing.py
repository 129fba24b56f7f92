"""Saves figures as files small enough to keep with the docs."""

import io
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

DPI, PALETTE = 120, 256  # a palette makes the file a third of the size


def save(figure: Figure, path: Path) -> None:
    """Write a PNG, and say where."""
    figure.savefig(drawn := io.BytesIO(), format="png", dpi=DPI)
    image = Image.open(drawn).convert("RGB")
    path.parent.mkdir(parents=True, exist_ok=True)
    image.quantize(PALETTE, Image.Quantize.MAXCOVERAGE, kmeans=1).save(path, optimize=True)
    print(f"\nDrew {path}")
