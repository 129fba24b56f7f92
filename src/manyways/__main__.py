"""Makes `python -m manyways` the same as `manyways`."""

from manyways.cli import main

if __name__ == "__main__":
    main(prog_name="manyways")
