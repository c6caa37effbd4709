"""The project as one HTML page that needs no other file. Slicer's Python may lack what this imports."""

from datetime import date
from importlib import resources
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from evidential_seg.jobs.job import Job
from evidential_seg.project.outputs import OutputFolder
from evidential_seg.specs.base import Spec
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.problems import Problem
from evidential_seg.specs.tracking import Track
from evidential_seg.specs.version import VERSION
from evidential_seg.specs.wording import counted, remarks
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.reporting import charts, methods
from evidential_seg.workbench.reporting.cohort import Survey
from evidential_seg.workbench.reporting.overlays import doubtful_cases
from evidential_seg.workbench.session import tables

REPORT = "report.html"


class Reported(Spec):
    out: Path
    problems: tuple[Problem, ...] = ()
    """Cases whose volumes or picture are missing from the page."""


def write_report(project: Project, track: Track) -> Reported:
    folder, path = OutputFolder(project.root), project.root / REPORT
    try:
        folder.refuse_if_foreign(path)
    except UserError as error:
        raise UserError(error.cause, "Rename it or move it away, then make the report again.") from None
    project.cases.refresh()
    survey = Survey.of(project, track)
    overlays, unpictured = doubtful_cases(project, survey.unchecked(), track)
    problems = (*survey.problems, *unpictured)
    history, run = project.history(), project.runs.current() or next(reversed(project.runs.all()), None)
    status = next((each for each in survey.overview.runs if run and each.number == run.number), None)
    page = _render(
        title=project.root.name,
        today=date.today(),
        version=VERSION,
        survey=survey,
        notices=remarks(survey.notices),
        problems=remarks((), dict.fromkeys([*survey.overview.problems, *problems])),
        run=status,
        warnings=remarks(status.notices) if status else [],
        model=run.metadata() if run else None,
        losses=charts.losses(Job(run.folder)) if run else {},
        current=history.current,
        rounds=charts.rounds(history, project.trend(track=track), survey.overview.classes),
        runs=tables.run_table(project, track),
        trend=tables.trend_table(project, track),
        comparison=tables.comparison_table(project, track),
        sizes=[(each, charts.volumes(each, survey.colours[each.name])) for each in survey.sizes()],
        overlays=overlays,
        methods=methods.describe(project, survey, history),
    )
    with folder.writing(path) as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
    return Reported(out=path, problems=problems)


def _render(**contents: object) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"counted": counted, "amount": _amount}
    template = (resources.files(__name__) / "page.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(contents)


def _amount(number: float | None) -> str:
    """At least three digits, and no exponent for a large one."""
    return "" if number is None else f"{number:,.0f}" if number >= 99.95 or not number else f"{number:#.3g}"
