"""Dice against time, beside nnU-Net and MONAI: python -m benchmarks.peers RESULTS.json PEERS_PYTHON SET...

PEERS_PYTHON is of an environment with nnunetv2 and monai. A SET is laid out as for `benchmarks.accuracy`,
whose results this shares. The table and the plot are written beside the results.
"""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.accuracy import kept_model, measure_set, run_name
from benchmarks.peers.chart import OURS, Scores, draw, table
from benchmarks.peers.running import PEERS, run_peer, time_our_prediction
from benchmarks.results import measured


def race(options: argparse.Namespace, data: Path) -> dict[str, dict[float, float]]:
    key = "dice of all classes together" if data.name in options.together else "mean dice"
    dice: dict[str, dict[float, float]] = {name: {} for name in (OURS, *options.peers)}
    for minutes in sorted(options.minutes):
        budget = ["--minutes", f"{minutes:g}"]
        dice[OURS][minutes] = measure_set(options.results, data, budget)[key]
        name = run_name(data, budget)
        timing = partial(time_our_prediction, kept_model(options.results, name), data)
        measured(options.results, f"{name}, prediction", timing)
    for minutes, peer in product(sorted(options.peer_minutes), options.peers):
        run = partial(run_peer, peer, options.python, data, minutes)
        dice[peer][minutes] = measured(options.results, f"{data.name}, {peer}, {minutes:g} minutes", run)[key]
    return dice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 10], help="of our runs")
    parser.add_argument("--peer-minutes", type=float, nargs="*", default=[10])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--together", nargs="+", default=[], help="sets whose classes are scored as one")
    options = parser.parse_args()
    scores: Scores = {data.name: race(options, data) for data in options.sets}
    options.results.with_suffix(".md").write_text(table(scores), encoding="utf-8")
    draw(scores, options.results.with_suffix(".png"))
    print(table(scores))


if __name__ == "__main__":
    main()
