"""The commands that apply a model and score its masks."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import evidential_seg
from evidential_seg.cli.machines import Gpus, Nodes, Sbatch, Slurm, interpreter_for
from evidential_seg.cli.options import (
    REGIONS_EXAMPLE,
    AsJson,
    Device,
    Images,
    malformed,
    unions,
    with_answers,
)
from evidential_seg.cli.output import EXIT_STOPPED, conclude, say, say_json, say_problems, say_table
from evidential_seg.cli.scores import say_means, score_cells, score_titles
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import counted
from evidential_seg.volumes.answers import Answers


@with_answers
def predict(
    source: Annotated[Path, typer.Argument(metavar="PROJECT_OR_MODEL", help="A project, or a model file.")],
    answers: Answers,
    images: Images = None,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the masks. Default: evseg-predictions.")
    ] = None,
    maps: Annotated[bool, typer.Option("--maps", help="Also write each branch and uncertainty map.")] = False,
    device: Device = "auto",
    gpus: Gpus = 1,
    nodes: Nodes = 1,
    slurm: Slurm = False,
    sbatch: Sbatch = None,
    as_json: AsJson = False,
) -> None:
    """Segment scans: the project's own, unless --images names others.

    With neither --images nor --out, this updates the predictions inside the project.
    """
    from evidential_seg.cli.progress import watching

    interpreter = interpreter_for(gpus, nodes, slurm, sbatch)
    with watching() as watcher:
        options: dict[str, Any] = {"maps": maps, "device": device, "answers": answers, "watcher": watcher}
        if not source.is_file():
            project = evidential_seg.Project.open(source)
            project.interpreter = interpreter
            job = project.predict(images, out, **options)
        elif images is None:
            raise UserError("A model file holds no scans.", "Name some with --images.")
        else:
            job = evidential_seg.predict(source, images, out, interpreter=interpreter, **options)
    status, task = job.status(), job.task
    if status.problems and not status.predicted and task.kind == "predict":
        say_problems(status.problems)
        raise UserError("No case could be predicted.", "Mend the problems above.")
    where = task.out if task.kind == "predict" else source / "predictions"
    if as_json:
        say_json({"out": where, **dict(status)})
    else:
        say(f"Predicted {counted(status.predicted, 'case')} into {where}")
    conclude(status.problems, (notice for notice in status.notices if notice.case))
    if status.state == "stopped":
        sys.exit(EXIT_STOPPED)


@with_answers
def evaluate(
    predictions: Annotated[Path, typer.Argument(help="A folder of predicted masks, or one mask.")],
    truth: Annotated[Path, typer.Argument(help="The true masks, under the same names.")],
    answers: Answers,
    regions: Annotated[
        str | None, typer.Option(metavar="WT=1+2+4,...", help="Score unions of labels.")
    ] = None,
    voxels: Annotated[bool, typer.Option("--voxels", help="Distances in voxels, as in papers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score masks: Dice, Jaccard, average surface distance and 95% Hausdorff distance."""
    from evidential_seg.cli.progress import track

    wanted = None if regions is None else _parse_regions(regions)
    result = evidential_seg.evaluate(
        predictions, truth, regions=wanted, voxels=voxels, answers=answers, track=track
    )
    if as_json:
        say_json(result)
    else:
        rows = (
            (case, name, *score_cells(each))
            for case, scores in result.cases.items()
            for name, each in scores.items()
        )
        say_table(("case", "class", *score_titles(result.unit)), rows)
        say()
        say_means(result, truth)
    conclude(result.problems, result.notices)


def _parse_regions(text: str) -> dict[str, list[int]]:
    try:
        return {name: [int(part) for part in parts] for name, parts in unions("regions", text).items()}
    except ValueError as error:
        raise malformed("regions", text, REGIONS_EXAMPLE) from error
