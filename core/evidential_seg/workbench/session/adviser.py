"""The cases and slices that are most worth the user's time, each with its reason."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from psygnal import Signal

from evidential_seg.project.intake import Track
from evidential_seg.review.slices import Slice, doubtful_slices, middle_slice, slice_axis
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.specs.wording import remarks
from evidential_seg.workbench.project import Project
from evidential_seg.workbench.session.case_list import CaseList
from evidential_seg.workbench.session.context import Context, verb
from evidential_seg.workbench.session.editor import Editor
from evidential_seg.workbench.session.lookup import Lookup
from evidential_seg.workbench.session.monitor import Monitor
from evidential_seg.workbench.session.prediction import Prediction
from evidential_seg.workbench.session.scans import Scans

if TYPE_CHECKING:
    from evidential_seg.review.suggestions import Suggestion, Suggestions

_SLICES = "slices"
_LEADS = {
    "first": "Typical and varied scans. Annotating these teaches a first model most.",
    "review": "Failures first, then doubtful scans that differ from each other.",
}


class Adviser(Lookup["Suggestions"]):
    slice_chosen = Signal(Slice)
    """Show that slice of the open case."""

    def __init__(
        self,
        context: Context,
        cases: CaseList,
        scans: Scans,
        editor: Editor,
        training: Monitor,
        prediction: Prediction,
    ) -> None:
        super().__init__(context, "suggestions")
        self._cases, self._scans, self._editor = cases, scans, editor
        self._training, self._prediction = training, prediction
        self.shown_in: frozenset[str] = frozenset()
        """The steps that list the suggestions. While there is none, no scan is read for them."""
        self.slice: Slice | None = None
        """The last one gone to in the open case."""
        self._opening: Suggestion | None = None
        self._basis: object = None
        training.ended.connect(self.outdate)
        cases.changed.connect(self._cases_changed)
        scans.opened.connect(self._arrive, priority=-1)  # After the viewer has shown the case.

    @property
    def cases(self) -> tuple[Suggestion, ...]:
        return self.found.cases if self.found else ()

    @property
    def entries(self) -> list[tuple[str, str]]:
        """Each case, and its lines for a list."""
        return [(each.case, f"{each.case}\n{each.reason}") for each in self.cases]

    @property
    def lead(self) -> str:
        """What to say above the list."""
        if self.found is None:
            return "Waiting for the predictions…" if self._waits else self.progress or "Choosing…"
        lead = _LEADS[self.found.stage] if self.cases else "No case is waiting."
        return "\n".join([lead, *remarks(self.found.notices, self.found.problems)])

    @property
    def slice_text(self) -> str:
        return f"Suggested slice: {self.slice.reason}" if self.slice else ""

    @property
    def can_suggest_slice(self) -> bool:
        return bool(self._editor.canvas and not self._editor.canvas.whole)

    def is_shown_in(self, step: str) -> bool:
        return step in self.shown_in and self._context.opened is not None

    def show_in(self, step: str, shown: bool) -> None:
        self.shown_in = self.shown_in | {step} if shown else self.shown_in - {step}
        if self._is_stale:
            self._ask()
        self.changed.emit()

    def open(self, name: str, following: str | None = None) -> None:
        """Opens a case, and a suggested one on its first slice."""
        self._opening = next((each for each in self.cases if each.case == name), None)
        if name == self._scans.name and not self._scans.loading:
            self._arrive()
        else:
            self._scans.open(name, following)

    def _arrive(self) -> None:
        opening, self._opening, self.slice = self._opening, None, None
        if opening and opening.case == self._scans.name and opening.slices:
            self._go_to(opening.slices[0])
        self.changed.emit()

    @verb
    def next_slice(self) -> None:
        """Goes round the open case's most doubtful unfinished slices. It need not be a suggested case."""
        canvas, doubt = self._editor.canvas, self._prediction.volumes.get(UNCERTAINTY)
        if canvas is None:
            raise UserError("No case is open.", "Open one from the list of cases.")
        finished = canvas.finished_along(slice_axis(canvas.grid))

        def choose(slices: list[Slice]) -> None:
            places = [each.index for each in slices if not canvas.is_finished(each.axis, each.index)]
            if canvas is not self._editor.canvas:
                return
            if not places:
                raise UserError("No further slice stands out.", "Choose one yourself, or train a model.")
            at = places.index(self.slice.index) + 1 if self.slice and self.slice.index in places else 0
            self._go_to(next(each for each in slices if each.index == places[at % len(places)]))

        self._run(
            _SLICES, lambda: (doubt and doubtful_slices(doubt, finished)) or middle_slice(canvas.grid), choose
        )

    @property
    def _waits(self) -> bool:
        """While a job replaces the predictions, they are a mixture that cannot be ranked."""
        return self._training.is_live and not (self._training.is_training or self._training.is_comparing)

    def _go_to(self, chosen: Slice) -> None:
        self.slice = chosen
        self.slice_chosen.emit(chosen)
        self.changed.emit()

    def _cases_changed(self) -> None:
        """Drafts and finished slices change nothing, so the list holds still while the user paints."""
        rows = self._cases.rows.values()
        basis = [(r.name, r.annotation == "complete", r.validation, r.problems, r.predicted_by) for r in rows]
        if basis != self._basis:
            self._basis = basis
            self.outdate()

    def _question(self) -> Callable[[Project, Track], Suggestions] | None:
        if self.shown_in and not self._waits:
            return lambda project, track: project.next(track=track)
        return None
