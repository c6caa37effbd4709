"""The public face of a project. Its verbs are those of the command line."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evidential_seg.jobs.job import Job, Watcher
from evidential_seg.jobs.launch import Interpreter
from evidential_seg.project.cases import Catalogue
from evidential_seg.project.links import refuse_links
from evidential_seg.project.relinking import Relinked, relink
from evidential_seg.project.store import Store
from evidential_seg.specs.errors import UserError, needing_packages
from evidential_seg.specs.tracking import Track, untracked
from evidential_seg.volumes.answers import Answers
from evidential_seg.workbench import predicting, training
from evidential_seg.workbench.overview import Overview, overview

if TYPE_CHECKING:
    from evidential_seg.project.importing import Added
    from evidential_seg.project.patients import Patient
    from evidential_seg.review.comparison import Comparison
    from evidential_seg.review.corrections import Trend
    from evidential_seg.review.suggestions import Suggestions
    from evidential_seg.review.validation import History
    from evidential_seg.volumes.discovery import Found
    from evidential_seg.volumes.source import Source
    from evidential_seg.workbench.exporting import Exported
    from evidential_seg.workbench.holding_out import SetAside
    from evidential_seg.workbench.reporting import Reported

PathLike = str | os.PathLike[str]


class Project(Store):
    """The verbs that start a job wait for it unless `background` is set, and return it either way."""

    interpreter = Interpreter()
    """Set this to run the engine under another Python."""

    @classmethod
    def create(
        cls, path: PathLike, images: PathLike | None = None, labels: PathLike | None = None, **options: Any
    ) -> Self:
        """Makes a project in a new folder. `options` are those of `add`."""
        return cls.create_and_report(path, images, labels, **options)[0]

    @classmethod
    def create_and_report(
        cls,
        path: PathLike,
        images: PathLike | None = None,
        labels: PathLike | None = None,
        *,
        answers: Answers | None = None,
        **options: Any,
    ) -> tuple[Self, Added]:
        """If not one scan can be used, no project is left behind."""
        found = _find(images, labels, answers)
        with cls.creating(path) as project:
            added = project._import(found, **options)
            if images is not None and not added.cases:
                raise predicting.nothing_usable(Path(images), added.problems)
        return project, added

    @classmethod
    def open(cls, path: PathLike) -> Self:
        return cls(path)

    def add(
        self,
        images: PathLike | None = None,
        labels: PathLike | None = None,
        *,
        classes: Mapping[int, str] | None = None,
        unknown_value: int | None = None,
        answers: Answers | None = None,
        track: Track = untracked,
    ) -> Added:
        """With `unknown_value`, masks are partial and that value means "not annotated".

        The first masks define the classes unless `classes` does. Later, any other value is a problem.
        """
        if images is None and labels is None:
            raise UserError("There is nothing to add.", "Give images, labels or both.")
        self.cases.refresh()
        known = {case.name: case.reference for case in self.cases.all()}
        return self._import(_find(images, labels, answers, known), classes, unknown_value, track)

    def remove(self, name: str) -> None:
        """Takes a case out, with its predictions. No scan or annotation is deleted."""
        with self.cases.editing() as edit:
            case = self.cases.get(name)
            del edit.cases[name.casefold()]
            edit.problems.pop(name.casefold(), None)
        self.predictions.remove(case)
        if self.focus == case.name:
            self.focus = None

    def dismiss(self, name: str) -> None:
        """Forgets why a file could not be added. A case of that name stays."""
        with self.cases.editing() as edit:
            if edit.problems.pop(name.casefold(), None) is None:
                raise UserError(f"No file of {name!r} failed to be added.", "Check the name.")

    def confirm(self, name: str) -> None:
        """Says that a case's annotation still fits its changed image, so that it is trained on again."""
        self.cases.refresh()
        self.annotations.confirm(self.cases.get(name))

    def relink(self, folder: PathLike) -> Relinked:
        """Finds missing scans in the folder where they are now."""
        return relink(self.cases, Path(folder))

    def status(self) -> Overview:
        return overview(self)

    def train(
        self,
        *,
        predict: bool = True,
        background: bool = False,
        watcher: Watcher | None = None,
        **request: Any,
    ) -> Job:
        """`request` takes the fields of `TrainRequest` and `PlanOverrides`, such as `minutes`."""
        job = training.start_run(self, training.parse_request(request), self.interpreter, predict=predict)
        return _settled(job, background, watcher)

    def resume(self, *, background: bool = False, watcher: Watcher | None = None) -> Job:
        """Goes on with the last run, on its own snapshot and with the time or steps that it had left."""
        return _settled(training.resume_run(self, self.interpreter), background, watcher)

    def live_job(self) -> Job | None:
        """Attaches to whatever is training or predicting in this project, whoever started it."""
        return training.live_job(self)

    def stop(self, *, wait: bool = True, force: bool = False) -> Job | None:
        """Ends the live job, if there is one. A run keeps its model and can be resumed.

        `force` kills an engine that does not answer, which loses the steps since its last save.
        """
        job = self.live_job()
        if job is not None:
            refuse_links(self.root, job.folder)
            job.stop(force=force)
            _settled(job, not wait, None)
        return job

    def predict(
        self,
        images: PathLike | None = None,
        out: PathLike | None = None,
        *,
        maps: bool = False,
        device: str = "auto",
        answers: Answers | None = None,
        background: bool = False,
        watcher: Watcher | None = None,
    ) -> Job:
        """Writes masks of `images`, or else of the project's cases, to the folder `out`.

        With neither, brings the predictions inside the project up to date.
        """
        if images is None and out is None:
            return _settled(training.start_refresh(self, device, self.interpreter), background, watcher)
        model = predicting.Model.of(self)
        if images is None:
            self.cases.refresh()
        scans = Catalogue(cases=self.cases.all()) if images is None else model.find(Path(images), answers)
        job = model.start(scans, out, self.interpreter, maps=maps, device=device)
        return _settled(job, background, watcher)

    def next(self, count: int = 5, *, track: Track = untracked) -> Suggestions:
        """The cases to annotate or review next. To cancel, raise from `track`; what was read stays cached."""
        from evidential_seg.review.suggestions import suggest

        return suggest(self, count, track)

    def trend(self, *, track: Track = untracked) -> Trend:
        """Each run's predictions, scored against the annotations that replaced them."""
        from evidential_seg.review.corrections import trend

        return trend(self, track)

    def patients(self) -> tuple[Patient, ...]:
        """Which cases are taken to show the same patient, and why."""
        return self.grouping.all()

    def same_patient(self, names: Sequence[str]) -> None:
        """Says that these cases show one patient. A single case is parted from all others."""
        if len(names) == 1:
            self.grouping.part(names)
        else:
            self.grouping.join([names])
        self.validation.settle()

    def set_aside(self, names: Sequence[str] = (), *, patients: int = 0) -> SetAside:
        """Keeps whole patients for validation: those of the named cases, or a number chosen at random."""
        from evidential_seg.workbench.holding_out import set_aside

        return set_aside(self, names, patients)

    def put_back(self, names: Sequence[str]) -> tuple[str, ...]:
        """Gives the patients of these cases back to training, and returns all their cases."""
        return self.validation.remove(names)

    def history(self) -> History:
        """The runs, with their stored validation scores. If some are `unscored`, call `validate`."""
        from evidential_seg.review.validation import history

        return history(self)

    def validate(
        self, *, device: str = "auto", background: bool = False, watcher: Watcher | None = None
    ) -> Job:
        """Scores each run on the validation cases that count for it. Training and `predict()` do so too."""
        return _settled(
            training.start_refresh(self, device, self.interpreter, predict=False), background, watcher
        )

    def use_model(
        self,
        run: int,
        *,
        predict: bool = True,
        device: str = "auto",
        background: bool = False,
        watcher: Watcher | None = None,
    ) -> Job | None:
        """That run's model predicts from now on, and training continues from it. Nothing is deleted."""
        training.go_back(self, run)
        return self.predict(device=device, background=background, watcher=watcher) if predict else None

    def compare(
        self,
        methods: Sequence[str] = (),
        *,
        test_images: PathLike | None = None,
        test_labels: PathLike | None = None,
        answers: Answers | None = None,
        background: bool = False,
        watcher: Watcher | None = None,
        **request: Any,
    ) -> Job:
        """Trains each method from scratch as `request` says, and scores it on the validation or test cases.

        With no `methods`, it is the current one without and with the unlabelled scans. Asking again resumes.
        """
        from evidential_seg.workbench.comparing import start_comparison

        images, labels = (None if path is None else Path(path) for path in (test_images, test_labels))
        job = start_comparison(
            self, methods, request, (images, labels, answers or Answers()), self.interpreter
        )
        return _settled(job, background, watcher)

    def comparison(self) -> Comparison | None:
        """The latest, as far as it has come."""
        from evidential_seg.review.comparison import read_comparison

        folders = self.comparisons.all()
        return read_comparison(self, folders[-1]) if folders else None

    def export(self, to: str, out: PathLike, *, track: Track = untracked) -> Exported:
        """`to` is "nifti", "seg-nrrd" or "dicom-seg" for the masks, or else "nnunet", "csv" or "model"."""
        from evidential_seg.workbench.exporting import export

        return export(self, to, Path(out), track)

    def report(self, *, track: Track = untracked) -> Reported:
        """Writes report.html in the project's folder: one page that needs no other file."""

        with needing_packages("The report"):
            from evidential_seg.workbench.reporting import write_report

        return write_report(self, track)

    def _import(
        self,
        found: Found,
        classes: Mapping[int, str] | None = None,
        unknown_value: int | None = None,
        track: Track = untracked,
    ) -> Added:
        from evidential_seg.project.importing import Importer

        unknown = found.unknown_value if unknown_value is None else unknown_value
        return Importer(self, unknown, track).run(found, classes or {})


def _find(
    images: PathLike | None,
    labels: PathLike | None,
    answers: Answers | None,
    known: Mapping[str, Source] | None = None,
) -> Found:
    from evidential_seg.volumes.discovery import Found, find_cases

    if images is None and labels is None:
        return Found(())
    paths = [None if path is None else Path(path) for path in (images, labels)]
    found = find_cases(paths[0], paths[1], answers or Answers(), known)
    if not found.cases and not found.problems:
        raise predicting.nothing_usable(Path(images or labels or ""), ())
    if labels is not None and not found.problems and not any(case.mask for case in found.cases):
        raise UserError(f"No masks were found in {labels}.", "Name a folder of masks, or leave it out.")
    return found


def _settled(job: Job, background: bool, watcher: Watcher | None) -> Job:
    if not background:
        job.wait(watcher)
    return job
