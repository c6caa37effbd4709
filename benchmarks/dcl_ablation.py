"""Semi-DCL, labelled only, and without each part: python -m benchmarks.dcl_ablation RESULTS.json SET

SET is laid out as for `benchmarks.accuracy`. Each run takes the same wall time.
"""

import argparse
from pathlib import Path

from benchmarks.accuracy import measure_set

RUNS = {
    "whole": [],
    "labelled-only": ["--labelled-only"],
    **{f"no-{part}": ["--without", part] for part in ("dca", "icl", "pseudo-labels")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("set", type=Path)
    parser.add_argument("--minutes", default="20")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    options = parser.parse_args()
    for name in options.runs:
        measure_set(
            options.results, options.set, ["--method", "dcl", "--minutes", options.minutes, *RUNS[name]]
        )


if __name__ == "__main__":
    main()
