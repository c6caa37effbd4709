"""Simulates annotating by `evseg next` and at random: python -m benchmarks.annotation_loop FOLDER SET

SET holds images, labels, pool_truth, test_images and test_truth. For each seed, both strategies start from
the same random cohort with no mask. In each round they annotate some cases by copying their true masks,
train on for a fixed number of steps, and are scored on the test cases. FOLDER keeps the projects and the
results, so the same command resumes.
"""

import argparse
import random
import shutil
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean

from evidential_seg import Project, evaluate
from evidential_seg.volumes.discovery import FoundCase, find_cases

from benchmarks.results import measured

STRATEGIES = ("next", "random")


def new_project(path: Path, data: Path, size: int, seed: int) -> None:
    """The set's own masks name the classes, and are then given up."""
    classes = Project.create(path.with_name("classes"), data / "images", data / "labels").classes.all()
    shutil.rmtree(path.with_name("classes"))
    project = Project.create(path, data / "images", classes={label.value: label.name for label in classes})
    names = [case.name for case in project.cases.all()]
    for name in random.Random(seed).sample(names, max(len(names) - size, 0)):
        project.remove(name)


def choose(project: Project, strategy: str, count: int, seed: int) -> list[str]:
    if strategy == "next":
        return [each.case for each in project.next(count).cases]
    waiting = [case.name for case in project.status().cases if case.annotation == "none"]
    return random.Random(f"{seed} {len(waiting)}").sample(waiting, count)


def play_round(
    home: Path,
    strategy: str,
    seed: int,
    number: int,
    truth: dict[str, FoundCase],
    options: argparse.Namespace,
) -> dict[str, object]:
    """Works on a copy of the last round's project, so that one that was cut short simply starts again."""
    path, data, is_last = home / f"round{number}", options.set, number == options.rounds
    shutil.rmtree(home if number == 1 else path, ignore_errors=True)
    if number == 1:
        new_project(path, data, options.cohort, seed)
    else:
        shutil.copytree(home / f"round{number - 1}", path)
    project = Project.open(path)
    chosen = choose(project, strategy, options.batch, seed)
    for name in chosen:
        project.add(labels=truth[name].mask[0].path)
    project.train(steps=options.steps, seed=seed, predict=strategy == "next" and not is_last)
    project.predict(data / "test_images", path / "test")
    scores = evaluate(path / "test", data / "test_truth")
    worst = min(fmean(score.dice for score in case.values()) for case in scores.cases.values())
    return {"chosen": chosen, "dice": round(100 * scores.mean_dice, 2), "worst case": round(100 * worst, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("set", type=Path)
    for name, default, text in (
        ("seeds", 3, "repeats, each with its own cohort"),
        ("rounds", 3, "of annotating and training"),
        ("batch", 2, "cases annotated in each round"),
        ("steps", 1000, "of training in each round"),
        ("cohort", 100, "scans in the project"),
    ):
        parser.add_argument(f"--{name}", type=int, default=default, help=text)
    options = parser.parse_args()
    masks = (find_cases(None, options.set / folder).cases for folder in ("labels", "pool_truth"))
    truth = {case.name: case for cases in masks for case in cases}
    setting = "-".join(
        map(str, (options.set.name, options.cohort, options.rounds, options.batch, options.steps))
    )
    dice = defaultdict(list)
    for seed in range(options.seeds):
        for strategy in STRATEGIES:
            home = options.folder / f"{setting}-{strategy}-{seed}"
            for number in range(1, options.rounds + 1):
                play = partial(play_round, home, strategy, seed, number, truth, options)
                result = measured(options.folder / "results.json", f"{home.name} round {number}", play)
                dice[number * options.batch, strategy].append(result["dice"])
    for (labelled, strategy), each in sorted(dice.items()):
        print(f"{labelled} annotated, {strategy}: mean test Dice {fmean(each):.1f}, by seed {each}")


if __name__ == "__main__":
    main()
