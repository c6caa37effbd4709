"""The whole loop on sample scans."""

from pathlib import Path
from typing import Annotated, Any

import typer

import evidential_seg
from evidential_seg.cli.options import Device
from evidential_seg.cli.output import say
from evidential_seg.cli.scores import say_means
from evidential_seg.cli.viewing import view
from evidential_seg.specs.errors import UserError

_MINUTES = 1.0


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where it all goes.")] = Path("evseg-demo"),
    minutes: Annotated[float | None, typer.Option(help="How long to train. Default: 1.")] = None,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps instead.")] = None,
    name: Annotated[
        str,
        typer.Option(
            "--sample",
            metavar="synthetic|hippocampus",
            help="hippocampus is real MRI: a download of about 30 MB.",
        ),
    ] = "synthetic",
    device: Device = "auto",
    then_view: Annotated[bool, typer.Option("--view", help="Open the result in napari.")] = False,
) -> None:
    """Train on a few labels of sample scans, and score and draw the result. By default, offline."""
    from evidential_seg.cli.picture import draw_cases
    from evidential_seg.cli.progress import track, watching
    from evidential_seg.project.outputs import OutputFolder
    from evidential_seg.workbench.samples import sample_named
    from evidential_seg.workbench.training import parse_request

    sample = sample_named(name)
    length = _MINUTES if minutes is None and steps is None else minutes
    request: dict[str, Any] = {"minutes": length, "steps": steps, "device": device, "from_scratch": True}
    parse_request(request)  # A mistake should not cost a download.
    files, picture = OutputFolder(folder), folder / "demo.png"
    files.refuse_if_foreign(picture)
    say(sample.credit)
    project, cohort = sample.project(folder, track), sample.cohort(folder)
    out = folder / f"{name}-predictions"
    cases = project.status().cases
    labelled = sum(case.annotation != "none" for case in cases)
    say(f"Training on {len(cases)} {name} scans, {labelled} of them labelled.")
    with watching() as watcher:
        project.train(**request, watcher=watcher)
    with watching() as watcher:
        job = project.predict(cohort.test_images, out, maps=True, device=device, watcher=watcher)
    if job.status().state != "finished":
        raise UserError("The demo was stopped.", "Run it again.")
    regions = {label: [value] for value, label in sample.classes.items()}
    result = evidential_seg.evaluate(out, cohort.test_truth, regions=regions)
    say(f"\nOn held-out {name} scans, which training never saw:")
    say_means(result, cohort.test_truth)
    if sample.caveat:
        say(sample.caveat)
    with files.writing(picture) as partial:
        draw_cases(
            partial,
            cohort,
            OutputFolder(out),
            result,
            project.classes.all(),
            f"Held-out scans. {sample.credit}",
        )
    say(f"\nPicture: {picture}\nProject: {project.root}")
    if then_view:
        view(project.root)
