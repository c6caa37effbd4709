"""The suggested cases with their reasons, in place of a step's usual list."""

from functools import partial

from evidential_seg.workbench.session import Session
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QAbstractItemView, QListView, QListWidget, QSizePolicy

from napari_evidential_seg.panel.controls import Section, say, text
from napari_evidential_seg.stage import Stage


class Suggested(Section):
    """The step places `switch` itself, and hides its own list while this `is_on`."""

    def __init__(self, session: Session, stage: Stage, step: str, usual: str) -> None:
        super().__init__(session, stage)
        self._step, adviser = step, session.adviser
        self.column.setContentsMargins(0, 0, 0, 0)
        tips = {usual: "The whole list.", "Suggested": "The few that would teach the model most, and why."}
        self.switch = [
            self.button(title, tip, partial(adviser.show_in, step, title != usual), checkable=True)
            for title, tip in tips.items()
        ]
        self.lead, self.list = text(role="note"), QListWidget()
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.list.setMinimumHeight(60)
        self.list.clicked.connect(lambda index: adviser.open(self._listed[index.row()][0]))
        self.list.activated.connect(self.list.clicked)
        self._listed: list[tuple[str, str]] = []
        self.add(self.lead)
        self.add(self.list, stretch=1)

    @property
    def is_on(self) -> bool:
        return self.session.adviser.is_shown_in(self._step)

    def refresh(self) -> None:
        self.setVisible(self.is_on)
        for suggested, button in enumerate(self.switch):
            button.setChecked(self.is_on == suggested)
            button.setVisible(self.session.project is not None)
        say(self.lead, self.session.adviser.lead)
        if (listed := self.session.adviser.entries) != self._listed:
            self._listed = listed
            self.list.clear()
            self.list.addItems([words for _, words in listed])
        names, here = [name for name, _ in listed], self.session.scans.name
        self.list.setCurrentRow(names.index(here) if here in names else -1)
