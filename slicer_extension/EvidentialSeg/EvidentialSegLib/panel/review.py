"""Step 4: the prediction, where it is doubtful, and the three answers to it."""

from collections.abc import Callable

import qt
import slicer
from evidential_seg.review.spots import Spot
from evidential_seg.specs.methods import UNCERTAINTY
from evidential_seg.workbench.session.guide import prediction_text

from ..scene.stage import Stage
from .controls import Choice, Widget, button, check_box, column, form, label, row, say
from .suggested import Suggested


class ReviewTab:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._session = stage, stage.session
        session, review = stage.session, stage.session.review
        self.keys: dict[str, Callable[[], object]] = {"U": self._toggle_overlay}
        self._about, self._meaning, self.spot, self._waiting = label(), label(), label(), label()
        self._queued: list[tuple[str, str]] = []
        self.queue = qt.QListWidget()
        self.queue.setToolTip("The lowest estimated Dice first")
        self.queue.itemClicked.connect(lambda: session.scans.open(self._queued[self.queue.currentRow][0]))
        self._for_prediction = column(
            self._make_look(),
            self._keyed("Next doubtful spot", session.prediction.next_spot, "Moves all slice views", "N"),
            self.spot,
            row(
                self._keyed("Accept", review.accept, "Saves it as complete, under your own paint", "Shift+A"),
                self._keyed("Correct", review.correct, "Copies it into what you have not painted", "Shift+C"),
                self._keyed("Skip", review.skip, "Sends the case to the end of the queue", "Shift+S"),
            ),
        )
        self._worst = button("Open next", review.open_next, "The first other case in this list")
        self.suggested = Suggested(session, "review", self.queue)
        waiting = row(self._waiting, self.suggested.switch, self._worst, stretched=self._waiting)
        self.widget = column(self._about, self._for_prediction, waiting, self.suggested.widget, margin=6)
        for signal in (
            session.prediction.changed,
            session.training.changed,
            session.adviser.changed,
            stage.changed,
        ):
            signal.connect(self._refresh)
        for signal in (session.cases.changed, session.scans.opened):
            signal.connect(self._show_queue)
        session.prediction.spot_chosen.connect(self._show_spot)
        self._refresh()
        self._show_queue()

    def _make_look(self) -> Widget:
        change = self._stage.change_look
        self.outline: Choice[str | None] = Choice((), lambda name: change(outline=name))
        self.overlay: Choice[str | None] = Choice(
            (), lambda name: change(overlay=name), "U turns it off and on"
        )
        self._side_by_side = check_box(
            "Branches side by side", lambda on: change(side_by_side=on), "Each with its own uncertainty"
        )
        return column(
            form(("Outline", self.outline.widget), ("Overlay", self.overlay.widget)),
            self._meaning,
            row(self._side_by_side, check_box("3-D surface", self._show_surface)),
        )

    def _keyed(self, text: str, action: Callable[[], object], tip: str, key: str) -> Widget:
        made = button(text, action, tip, key)
        self.keys[key] = made.click
        return made

    def _toggle_overlay(self) -> None:
        self._stage.change_look(overlay=None if self._stage.look.overlay else UNCERTAINTY)

    def _show_surface(self, shown: bool) -> None:
        self._stage.change_look(surface=shown)
        if shown:
            slicer.util.resetThreeDViews()

    def _show_spot(self, spot: Spot) -> None:
        prediction = self._session.prediction
        say(self.spot, f"Spot {prediction.spot_number} of {len(prediction.spots)}. {spot.reason}")

    def _refresh(self) -> None:
        prediction, look = self._session.prediction, self._stage.look
        self._about.setText(prediction_text(self._session))
        self._for_prediction.setEnabled(prediction.record is not None)
        for choice, is_map, chosen in (
            (self.outline, False, look.outline),
            (self.overlay, True, look.overlay),
        ):
            layers = [each for each in prediction.layers if (each.kind == "map") == is_map]
            choice.offer([*((each.name, each.title) for each in layers), (None, "None")])
            choice.select(chosen)
        shown = [each for each in prediction.layers if each.name in (look.outline, look.overlay)]
        say(
            self._meaning,
            "\n".join(f"{each.title}: {each.description}" for each in shown if each.description),
        )
        self._side_by_side.setEnabled(look.side_by_side or prediction.has_branches)
        if not prediction.spot_number:
            say(self.spot, self._session.adviser.slice_text)

    def _show_queue(self) -> None:
        names, queued = self._session.review.queue, self._session.review.entries
        if queued != self._queued:
            self._queued = queued
            self.queue.clear()
            self.queue.addItems([f"{dice}   {name}" for name, dice in queued])
        self._waiting.setText(f"{len(names)} to review")
        self._worst.setEnabled(bool(names))
        here = self._session.scans.name
        self.queue.setCurrentRow(names.index(here) if here in names[: len(queued)] else -1)
