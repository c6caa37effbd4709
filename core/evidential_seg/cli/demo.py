"""The whole loop on generated scans."""

from pathlib import Path
from typing import Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import Device
from evidential_seg.cli.output import say
from evidential_seg.cli.predicting import say_means
from evidential_seg.cli.viewing import view
from evidential_seg.specs.errors import UserError

_MINUTES = 1.0


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where it all goes.")] = Path("evseg-demo"),
    minutes: Annotated[float | None, typer.Option(help="How long to train. Default: 1.")] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps instead.")] = None,
    device: Device = "auto",
    then_view: Annotated[bool, typer.Option("--view", help="Open the result in napari.")] = False,
) -> None:
    """Generate synthetic scans, train on a few labels, and score and draw the result. Works offline."""
    from evidential_seg.cli.picture import draw_cases
    from evidential_seg.cli.progress import watching
    from evidential_seg.project.outputs import OutputFolder
    from evidential_seg.workbench.synthetic import CLASSES, write_cohort

    files, picture = OutputFolder(folder), folder / "demo.png"
    files.refuse_if_foreign(picture)
    cohort = write_cohort(folder / "synthetic-scans")
    path, out = folder / "synthetic-project", folder / "synthetic-predictions"
    if path.exists():
        project = evidential_seg.Project.open(path)
    else:
        project = evidential_seg.Project.create(path, cohort.images, cohort.labels, classes=CLASSES)
    cases = project.status().cases
    labelled = sum(case.annotation != "none" for case in cases)
    say(f"Training on {len(cases)} synthetic scans, {labelled} of them labelled.")
    length = _MINUTES if minutes is None and steps is None else minutes
    with watching() as watcher:
        project.train(minutes=length, steps=steps, device=device, from_scratch=True, watcher=watcher)
    with watching() as watcher:
        job = project.predict(cohort.test_images, out, maps=True, device=device, watcher=watcher)
    if job.status().state != "finished":
        raise UserError("The demo was stopped.", "Run it again.")
    regions = {name: [value] for value, name in CLASSES.items()}
    result = evidential_seg.evaluate(out, cohort.test_truth, regions=regions)
    say("\nOn held-out synthetic scans, which training never saw:")
    say_means(result, cohort.test_truth)
    with files.writing(picture) as partial:
        draw_cases(partial, cohort, OutputFolder(out), result, project.classes.all())
    say(f"\nPicture: {picture}\nProject: {path}")
    if then_view:
        view(path)
