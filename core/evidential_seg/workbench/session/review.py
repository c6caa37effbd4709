"""The worst-first queue, and the three answers to a prediction. None of them replaces the user's own work."""

from psygnal import Signal

from evidential_seg.project.predictions import MASK
from evidential_seg.review.queue import worst_first
from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.session.adviser import Adviser
from evidential_seg.workbench.session.case_list import CaseList, dice_text
from evidential_seg.workbench.session.context import Context, Part, verb
from evidential_seg.workbench.session.editor import Editor
from evidential_seg.workbench.session.prediction import Prediction
from evidential_seg.workbench.session.scans import Scans

_MOST_LISTED = 50


class Review(Part):
    correcting = Signal()
    """The prediction is on the canvas: show the painting tools."""

    def __init__(
        self,
        context: Context,
        cases: CaseList,
        scans: Scans,
        editor: Editor,
        prediction: Prediction,
        adviser: Adviser,
    ) -> None:
        super().__init__(context)
        self._cases, self._scans, self._editor, self._prediction = cases, scans, editor, prediction
        self._adviser = adviser
        self._skipped: list[str] = []

    @property
    def queue(self) -> list[str]:
        """Predicted cases, but for those complete or set aside. It changes with `cases.changed`."""
        rows = (
            row for row in self._cases.rows.values() if row.annotation != "complete" and not row.validation
        )
        return worst_first(
            {r.name: r.estimated_dice for r in rows if r.estimated_dice is not None}, self._skipped
        )

    @property
    def entries(self) -> list[tuple[str, str]]:
        """The head of the queue, for a list: each case and its estimated Dice."""
        return [(name, dice_text(self._cases.rows[name])) for name in self.queue[:_MOST_LISTED]]

    @property
    def can_answer(self) -> bool:
        return bool(self._prediction.record and self._editor.canvas and not self._scans.loading)

    def open_next(self) -> None:
        """The worst case other than the open one or, while this step lists them, the first suggested."""
        names = [name for name in self.queue if name != self._scans.name]
        if follows := "review" in self._adviser.shown_in:
            first = [each.case for each in self._adviser.cases if each.case not in self._skipped]
            names.sort(key=lambda name: first.index(name) if name in first else len(first))
        if names:
            (self._adviser if follows else self._scans).open(names[0], next(iter(names[1:]), None))
        else:
            self._context.messages.tell("No other case is waiting for review.")

    @verb
    def accept(self) -> None:
        """Saves the prediction, under whatever the user has annotated, as complete. Opens the next case."""
        self._take(accept=True)

    @verb
    def correct(self) -> None:
        """Copies the prediction into what is still unknown, as a draft. `editor.complete()` ends it."""
        self._take(accept=False)

    def skip(self) -> None:
        """Sends the open case to the end of the queue, until the project is closed."""
        if name := self._scans.name:
            self._skipped = [*(each for each in self._skipped if each != name), name]
        self.open_next()

    def reset(self) -> None:
        self._skipped = []

    def _take(self, *, accept: bool) -> None:
        record = self._prediction.record
        if record is None or not self.can_answer:
            raise UserError(
                "No prediction is shown.", "Train a model, or wait for this case to be predicted."
            )
        covers = tuple(label.value for label in record.classes)
        then = self.open_next if accept else self.correcting.emit
        self._editor.take_prediction(self._prediction.volumes[MASK], record.model_id, covers, accept, then)
