"""How good the models are: one table at a time, and the verbs that go with each.

A panel calls `show(page)`, draws `table` on `changed`, and hands the selected lines' keys to the verbs.
Scoring runs, going back to a model and comparing methods are jobs, so `Monitor` starts them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from evidential_seg.project.intake import Track
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import counted, listed, remarks
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session import tables
from evidential_seg.workbench.session.case_list import CaseList
from evidential_seg.workbench.session.class_list import ClassList
from evidential_seg.workbench.session.context import Context, verb
from evidential_seg.workbench.session.editor import LANE as SAVING
from evidential_seg.workbench.session.lookup import Lookup
from evidential_seg.workbench.session.monitor import Monitor
from evidential_seg.workbench.session.scans import Scans
from evidential_seg.workbench.session.tables import Table

PAGES = {
    "trend": ("Trend", "How well each run did, going by your corrections."),
    "patients": ("Set aside", "Patients who are kept from training, for a fair score."),
    "runs": ("Runs", "Compare the runs, or go back to an earlier model."),
    "compare": ("Compare", "Whether the unlabelled scans help, and how other methods do."),
    "regions": ("Regions", "Named unions of classes."),
}
"""Each one's title and tooltip."""

Patients = Sequence[Sequence[str]]
"""The cases of each."""

_JOB_PAGES = ("runs", "compare")
_TABLES = {
    "trend": tables.trend_table,
    "patients": tables.patient_table,
    "runs": tables.run_table,
    "compare": tables.comparison_table,
}


class Quality(Lookup[Table]):
    def __init__(
        self, context: Context, cases: CaseList, classes: ClassList, scans: Scans, training: Monitor
    ) -> None:
        super().__init__(context, "quality")
        self._cases, self._scans, self._training = cases, scans, training
        self.page: str | None = None
        for signal in (cases.changed, classes.changed, scans.opened, training.ended):
            signal.connect(self.outdate)
        training.changed.connect(self._job_changed)

    @property
    def table(self) -> Table:
        return self.found or Table(self.progress if self._context.opened else "No project is open.")

    @property
    def shows_job(self) -> bool:
        """The page is one that a live job fills, so it has the job's state and Stop."""
        return self.page in _JOB_PAGES and self._training.is_live

    def show(self, page: str | None) -> None:
        """A key of `PAGES`, or None while the step is out of sight."""
        if page != self.page:
            self.page = page
            self.reset()
            self._ask()

    @verb
    def set_aside(self, patients: Patients) -> None:
        """With none, one is chosen at random."""
        project, names = self._context.project, list(chain(*patients))

        def work() -> tuple[str, list[str]]:
            result = project.set_aside(names, patients=0 if names else 1)
            cases = [name for patient in result.patients for name in patient.cases]
            text = f"Set aside {counted(len(result.patients), 'patient')}: {listed(cases)}."
            return text, remarks(result.notices)

        self._change(work)

    @verb
    def put_back(self, patients: Patients) -> None:
        project, names = self._context.project, _cases_of(patients)
        self._change(lambda: (f"Training may use {listed(project.put_back(names))} again.", []))

    @verb
    def join(self, patients: Patients) -> None:
        project, names = self._context.project, _cases_of(patients)
        if len(patients) < 2:
            raise UserError("Only one patient is selected.", "Hold Ctrl to select the others.")

        def work() -> tuple[str, list[str]]:
            project.same_patient(names)
            return f"{listed(names)} are now one patient.", []

        self._change(work)

    @verb
    def split(self, patients: Patients) -> None:
        project, names = self._context.project, _cases_of(patients)

        def work() -> tuple[str, list[str]]:
            for name in names:
                project.same_patient([name])
            return f"{listed(names)}: each is now a patient of its own.", []

        self._change(work)

    @verb
    def define_region(self, name: str, values: Sequence[int]) -> bool:
        if not (name.strip() and values):
            raise UserError(
                "A region needs a name and at least one class.", "Type one, and choose its classes."
            )
        self._context.project.regions.define(name, values)
        self._ask()
        return True

    @verb
    def remove_regions(self, names: Sequence[str]) -> None:
        for name in names:
            self._context.project.regions.remove(name)
        self._ask()

    def _change(self, work: Callable[[], tuple[str, list[str]]]) -> None:
        def done(told: tuple[str, list[str]]) -> None:
            self._context.messages.tell(*told)
            self._cases.refresh()
            self._ask()

        self._run(SAVING, work, done)  # In line with saves and with the start of a run.

    def _job_changed(self) -> None:
        if self.page in _JOB_PAGES:
            self.outdate()

    def _question(self) -> Callable[[Project, Track], Table] | None:
        if self.page == "regions":
            table = partial(tables.region_table, name=self._scans.name)
            return lambda project, track: table(project)
        return _TABLES.get(self.page or "")


def _cases_of(patients: Patients) -> list[str]:
    if not patients:
        raise UserError("No patient is selected.", "Click one in the table.")
    return list(chain(*patients))
