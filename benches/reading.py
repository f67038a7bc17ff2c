"""Times `inspect` as a whole process beside pandas' call alone, on a million generated rows of prices.

The two take turns, and each side's best of ten counts.
"""

import tempfile
from pathlib import Path

import pandas as pd
from harness import binary, run, seconds
from scale import prices


def main() -> None:
    binary()
    table = prices(1_000_000, "min", 0)
    readers = {"csv": lambda path: pd.read_csv(path, parse_dates=["Date"]), "parquet": pd.read_parquet}
    print("form      ours, s   pandas, s   ours over pandas")
    with tempfile.TemporaryDirectory() as scratch:
        for form, read in readers.items():
            path = Path(scratch, f"prices.{form}")
            getattr(table, f"to_{form}")(path)
            rounds = [(seconds(run, "inspect", path), seconds(read, path)) for _ in range(10)]
            ours, theirs = map(min, zip(*rounds, strict=True))
            print(f"{form:<8} {ours:>8.3f} {theirs:>11.3f} {ours / theirs:>18.2f}")


if __name__ == "__main__":
    main()
