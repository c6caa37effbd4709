"""A session: its parts, and the verbs that concern the whole project."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from psygnal import Signal

from evidential_seg.jobs.launch import Interpreter
from evidential_seg.project.importing import Added
from evidential_seg.project.relinking import Relinked
from evidential_seg.project.store import PROJECT_FILE
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.wording import listed, remarks
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.workbench.copying import add_volumes
from evidential_seg.workbench.exporting import Exported
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session.adviser import Adviser
from evidential_seg.workbench.session.applier import Applier
from evidential_seg.workbench.session.case_list import CaseList
from evidential_seg.workbench.session.class_list import ClassList
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.editor import LANE as SAVING
from evidential_seg.workbench.session.editor import Editor
from evidential_seg.workbench.session.monitor import Monitor
from evidential_seg.workbench.session.prediction import Prediction
from evidential_seg.workbench.session.quality import Quality
from evidential_seg.workbench.session.review import Review
from evidential_seg.workbench.session.scans import Scans

if TYPE_CHECKING:
    from evidential_seg.workbench.reporting import Reported

T = TypeVar("T")
_LANE = "project"


def is_project(folder: Path) -> bool:
    return (folder / PROJECT_FILE).is_file()


def suggested_project(images: Path) -> Path:
    """Beside the scans, never among them."""
    folder = images.absolute() if images.is_dir() else images.absolute().parent
    return folder.parent / f"{folder.name}-evseg"


class Session(Part):
    project_changed = Signal()

    def __init__(self, interpreter: Interpreter | None = None) -> None:
        super().__init__(context := Context(interpreter or Interpreter()))
        self.messages = context.messages
        self.cases = CaseList(context)
        self.classes = ClassList(context)
        self.scans = Scans(context, self.cases)
        self.editor = Editor(context, self.scans, self.classes)
        self.training = Monitor(context, self.cases, self.editor)
        self.prediction = Prediction(context, self.scans)
        self.adviser = Adviser(context, self.cases, self.scans, self.editor, self.training, self.prediction)
        self.review = Review(context, self.cases, self.scans, self.editor, self.prediction, self.adviser)
        self.quality = Quality(context, self.cases, self.classes, self.scans, self.training)
        self.applier = Applier(context)
        self._progress = ""
        self.editor.saved.connect(self._case_saved)

    @property
    def project(self) -> Project | None:
        return self._context.opened

    @property
    def interpreter(self) -> Interpreter:
        """The Python that runs the engine."""
        return self._context.interpreter

    @interpreter.setter
    def interpreter(self, interpreter: Interpreter) -> None:
        self._context.interpreter = interpreter

    def poll(self, wait: float = 0) -> None:
        """Call it from a timer. It touches no disk.

        Where the viewer's event loop keeps other Python threads from running, as Slicer's does, give them
        `wait` seconds (say 0.02). That time is only spent while there is work in hand.
        """
        self._context.background.deliver(wait)
        if self.project:
            for part in (self.editor, self.cases, self.classes, self.training, self.prediction):
                part.poll()
            self.adviser.poll()
            self.quality.poll()
        self.applier.poll()
        self._show_busy()

    def settle(self) -> None:
        """Blocks until all background work is done and told. It does not wait for a job."""
        while self._context.background.is_busy():
            self._context.background.deliver(0.05)
        self._show_busy()

    @verb
    def open(self, path: Path) -> None:
        """Opens a project, and in it the case that was open last."""
        self._adopt(Project.open(path))

    @verb
    def create(
        self, path: Path, images: Path | None = None, labels: Path | None = None, **options: Any
    ) -> None:
        """`options` are `classes`, `unknown_value` and `answers`, as in `Project.add`."""

        def created(result: tuple[Project, Added]) -> None:
            self._adopt(result[0])
            self._tell_added(result[1], f"The project is in {result[0].root}.")

        self._long(
            lambda: Project.create_and_report(path, images, labels, track=self._track, **options), created
        )

    @verb
    def open_folder(self, path: Path, **options: Any) -> None:
        """For whatever is picked or dropped: opens a project, adds scans to the open one, or makes one."""
        if is_project(path):
            self.open(path)
        elif self.project:
            self.add(path, **options)
        elif is_project(suggested_project(path)):
            self.open(suggested_project(path))
            self.add(path, **options)
        else:
            self.create(suggested_project(path), path, **options)

    @verb
    def open_sample(self, folder: Path) -> None:
        """A project of generated scans, kept in `folder` with whatever the user does in it."""
        from evidential_seg.workbench.samples import sample_named  # Slow to import.

        self._long(lambda: sample_named("synthetic").project(folder, self._track), self._adopt)

    @verb
    def add(self, images: Path | None = None, labels: Path | None = None, **options: Any) -> None:
        project = self._context.project
        self._long(lambda: project.add(images, labels, track=self._track, **options), self._added)

    @verb
    def add_volumes(self, name: str, channels: Mapping[str, Volume | Source]) -> None:
        """Makes a case of an image from the viewer, and opens it. Only a `Volume` is copied in."""
        project = self._context.project
        self._long(lambda: add_volumes(project, name, channels), lambda added: self._added(added, show=True))

    @verb
    def relink(self, folder: Path) -> None:
        project = self._context.project

        def relinked(result: Relinked) -> None:
            self.messages.tell(f"Found the scans of {len(result.cases)} cases.", remarks((), result.problems))
            self._catch_up()

        self._long(lambda: project.relink(folder), relinked)

    @verb
    def remove_case(self, name: str) -> None:
        """Takes a row out of the table. No scan or annotation is deleted."""
        project = self._context.project
        if name == self.scans.name:
            self._save()
            self.scans.close()
        (project.remove if name in self.cases.names else project.dismiss)(name)
        self._catch_up()

    @verb
    def export(self, to: str, out: Path) -> None:
        """`to` is a key of `exporting.FORMATS`. `out` is a folder, or for a model or a table also a file."""
        project = self._context.project

        def exported(result: Exported) -> None:
            self.messages.tell(f"{result.describe()}.", remarks(result.notices, result.problems))

        self._once_saved(lambda: project.export(to, out, track=self._track), exported)

    @verb
    def report(self, show: Callable[[Path], object]) -> None:
        """`show` gets the page once it is written."""
        project = self._context.project

        def written(result: "Reported") -> None:
            self.messages.tell(f"The report is {result.out}.", remarks((), result.problems))
            show(result.out)

        self._once_saved(lambda: project.report(track=self._track), written)

    @verb
    def close(self) -> bool:
        """Blocks until all edits are saved. If they cannot be, the project stays open. A job goes on."""
        self._release()
        self.applier.cancel()
        self.project_changed.emit()
        return True

    @verb
    def save(self) -> bool:
        """Blocks until all edits are on disk. None if they cannot be put there."""
        self._save()
        return True

    def _save(self) -> None:
        self.editor.flush()
        while self._context.background.is_busy(SAVING):
            self._context.background.deliver(0.05)
        if unsaved := self.editor.unsaved():
            raise UserError(f"The edits to {listed(unsaved)} cannot be saved.", "Check the project's disk.")

    def _release(self) -> None:
        self._save()
        self.scans.close()
        self._context.opened = None
        self.classes.refresh()
        for part in (self.cases, self.training, self.review, self.adviser, self.quality):
            part.reset()

    def _adopt(self, project: Project) -> None:
        self._release()
        self._context.opened = project
        self.project_changed.emit()
        self.training.refresh()
        self._catch_up(project.focus)

    def _catch_up(self, wanted: str | None = None) -> None:
        self.classes.refresh()
        self.cases.refresh()
        names = [case.name for case in self._context.project.cases.all()]
        if wanted in names:
            self.scans.open(wanted)
        elif names and not self.scans.current:
            self.scans.open(names[0])

    def _case_saved(self, name: str) -> None:
        if name in self.cases.rows:
            self.cases.refresh([name])

    def _added(self, added: Added, show: bool = False) -> None:
        self._tell_added(added)
        if self.project:
            self._catch_up(next(iter(added.cases), None) if show else None)

    def _tell_added(self, added: Added, more: str = "") -> None:
        text = f"Cases added: {len(added.cases)}. Masks added: {len(added.masks)}. {more}".strip()
        self.messages.tell(text, remarks(added.notices, added.problems))

    def _long(self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        self._progress = "Working"
        self._run(_LANE, work, then)
        self._show_busy()

    def _once_saved(self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        self.editor.flush()
        self._run(SAVING, lambda: None, lambda _: self._long(work, then))

    def _track(self, items: Sequence[Any], title: str) -> Iterator[Any]:
        for number, item in enumerate(items, 1):
            self._progress = f"{title}: {number} of {len(items)}"
            yield item

    def _show_busy(self) -> None:
        opening = f"Opening {self.scans.loading}" if self.scans.loading else ""
        busy = self._progress if self._context.background.is_busy(_LANE) else opening
        if busy != self.messages.busy:
            self.messages.busy = busy
            self.messages.busy_changed.emit(busy)
