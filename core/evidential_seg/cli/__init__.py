"""The `evseg` command. Each command imports what it needs, so that short ones start quickly."""

import sys

import typer

from evidential_seg.cli import (
    advising,
    cases,
    classes,
    comparing,
    demo,
    doctor,
    exporting,
    importing,
    judging,
    machines,
    patients,
    predicting,
    status,
    training,
    viewing,
)
from evidential_seg.cli.output import fail
from evidential_seg.specs.errors import UserError, disk_trouble
from evidential_seg.specs.version import VERSION

app = typer.Typer(
    help="Annotate a few scans, train a semi-supervised model in minutes, and see where it is unsure.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    importing.init,
    importing.add,
    status.status,
    classes.classes,
    classes.regions,
    cases.relink,
    cases.remove,
    cases.dismiss,
    cases.confirm,
    patients.patients,
    patients.validation,
    training.train,
    training.stop,
    machines.join,
    advising.next_cases,
    judging.trend,
    judging.runs,
    judging.use,
    comparing.compare,
    predicting.predict,
    predicting.evaluate,
    exporting.export,
    exporting.report,
    viewing.view,
    doctor.doctor,
):
    app.command("next" if command is advising.next_cases else None)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(VERSION)
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the release."
    ),
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        app(arguments, prog_name="evseg")
    except UserError as error:
        fail(error, as_json="--json" in arguments)
    except OSError as error:
        fail(disk_trouble(error), as_json="--json" in arguments)
