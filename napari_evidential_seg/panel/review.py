"""Step 4: looking at predictions, worst first, and answering them."""

from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.guide import prediction_text
from evidential_seg.workbench.session.layers import DOUBT
from qtpy.QtWidgets import QSizePolicy, QTableWidget, QTableWidgetItem

from napari_evidential_seg.panel.case_table import style_as_list
from napari_evidential_seg.panel.controls import Choices, Section, say, text
from napari_evidential_seg.panel.drawings import Legend
from napari_evidential_seg.panel.suggested import Suggested
from napari_evidential_seg.stage import Stage


class ReviewStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        review, button = session.review, self.button
        self.quality, self.meaning = text(), text(role="note")
        self.suggested = Suggested(session, stage, "review", "Worst first")
        self.outline = Choices(
            "The ensemble or one branch. Key: T", lambda name: stage.choose(outline=name, hidden=False)
        )
        self.overlay = Choices(
            "The map to lay over it. Key: U", lambda name: stage.choose(overlay=name, hidden=False)
        )
        self.keys |= {"T": self.outline.advance, "U": self.overlay.advance}
        self.legend, self.reason = Legend(), text(role="note")
        self.compare = button(
            "Side by side",
            "Each branch with its own uncertainty.",
            lambda: stage.choose(side_by_side=not stage.choice.side_by_side),
            "S",
            checkable=True,
        )
        self.hide_all = button(
            "Hide",
            "Show the image without the prediction.",
            lambda: stage.choose(hidden=not stage.choice.hidden),
            "H",
            checkable=True,
        )
        self.spot = button(
            "Next doubtful spot", "Goes to where the model is least sure.", session.prediction.next_spot, "G"
        )
        self.accept = button(
            "Accept",
            "Saves it as this case's complete mask, under any work of yours, and opens the next.",
            review.accept,
            "Shift-A",
            primary=True,
        )
        self.correct = button(
            "Correct",
            "Copies it into what you have not annotated, for you to mend.",
            review.correct,
            "Shift-C",
        )
        self.skip = button("Skip", "Sends this case to the end of the queue.", review.skip, "Shift-S")
        self.worst = button(
            "Open next", "The first other case in this list.", review.open_next, "N", narrow=True
        )
        self.queue = QTableWidget(0, 2)
        style_as_list(self.queue)
        self.queue.horizontalHeader().hide()
        self.queue.setColumnWidth(1, 50)
        self.queue.setMinimumHeight(60)
        self.queue.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.queue.cellClicked.connect(lambda row, column: session.scans.open(self._listed[row][0]))
        self._listed: list[tuple[str, str]] = []
        self.add(self.quality)
        self.add(self.outline, self.overlay)
        self.add(self.legend)
        self.add(self.meaning)
        self.add(self.compare, self.hide_all)
        self.add(self.spot)
        self.add(self.reason)
        self.add(self.accept, self.correct, self.skip)
        self.column.addSpacing(6)
        self.add(*self.suggested.switch, self.worst)
        self.add(self.queue, self.suggested, stretch=1)

    def refresh(self) -> None:
        prediction, choice = self.session.prediction, self.stage.choice
        layers, spots, number = prediction.layers, prediction.spots, prediction.spot_number
        say(self.quality, prediction_text(self.session))
        if layers:
            self.outline.offer((each.name, each.title) for each in layers if each.kind != "map")
            self.overlay.offer(
                [*((each.name, each.title) for each in layers if each.kind == "map"), (None, "No overlay")]
            )
        self.outline.select(choice.outline)
        self.overlay.select(choice.overlay)
        self._show_legend()
        say(self.reason, spots[number - 1].reason if number else self.session.adviser.slice_text)
        self.compare.setChecked(choice.side_by_side)
        self.hide_all.setChecked(choice.hidden)
        self.compare.setEnabled(prediction.has_branches or choice.side_by_side)
        for widget in (self.outline, self.overlay, self.hide_all):
            widget.setEnabled(bool(layers) and not choice.side_by_side)
        self.spot.setEnabled(bool(spots))
        self.spot.setText(
            f"Next doubtful spot ({number} of {len(spots)})" if number else "Next doubtful spot"
        )
        for button in (self.accept, self.correct, self.skip):
            button.setEnabled(self.session.review.can_answer)
        self._show_queue()

    def _show_legend(self) -> None:
        prediction, choice = self.session.prediction, self.stage.choice
        shown = next((each for each in prediction.layers if each.name == choice.overlay), None)
        meaning = shown.description if shown else ""
        self.legend.scale = shown.scale if shown and not choice.side_by_side else DOUBT
        self.legend.ceiling = prediction.ceilings.get(choice.overlay or "", 1.0)
        if choice.side_by_side:
            meaning = "This is the branches' scale. The ensemble's goes up to 1."
            self.legend.ceiling = self.stage.comparison.ceiling
        say(self.meaning, meaning)
        self.legend.setVisible(bool(meaning))
        self.legend.update()

    def _show_queue(self) -> None:
        names, listed = self.session.review.queue, self.session.review.entries
        self.suggested.refresh()
        self.suggested.switch[0].setText(f"Worst first ({len(names)})")
        self.queue.setVisible(not self.suggested.is_on)
        self.worst.setEnabled(bool(names))
        if listed != self._listed:
            self._listed = listed
            self.queue.setRowCount(len(listed))
            for row, cells in enumerate(listed):
                for column, words in enumerate(cells):
                    self.queue.setItem(row, column, QTableWidgetItem(words))
        if (name := self.session.scans.name) in names[: len(listed)]:
            self.queue.selectRow(names.index(name))
        else:
            self.queue.clearSelection()
