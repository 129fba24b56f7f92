"""Measurements beside the peers. Run each module as `python -m benchmarks.NAME`."""
