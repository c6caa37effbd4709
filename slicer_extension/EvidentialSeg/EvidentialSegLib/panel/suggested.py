"""The suggested cases with their reasons, in place of a tab's usual list."""

import qt
from evidential_seg.workbench.session import Session

from .controls import Widget, check_box, column, label


class Suggested:
    """The tab places `switch` and `widget`."""

    def __init__(self, session: Session, step: str, usual: Widget) -> None:
        self._session, self._step, self._usual, adviser = session, step, usual, session.adviser
        self._listed: list[tuple[str, str]] = []
        self.switch = check_box(
            "Suggested",
            lambda on: adviser.show_in(step, on),
            "The few that would teach the model most, and why",
        )
        self.lead, self.list = label(), qt.QListWidget()
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        self.list.setResizeMode(qt.QListView.Adjust)
        self.list.setHorizontalScrollBarPolicy(qt.Qt.ScrollBarAlwaysOff)
        self.list.itemClicked.connect(lambda: adviser.open(self._listed[self.list.currentRow][0]))
        self._suggestions = column(self.lead, self.list)
        self.widget = column(usual, self._suggestions)
        for signal in (adviser.changed, session.project_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        adviser, is_open = self._session.adviser, self._session.project is not None
        is_on = adviser.is_shown_in(self._step)
        self.switch.setEnabled(is_open)
        self._usual.setVisible(not is_on)
        self._suggestions.setVisible(is_on)
        self.lead.setText(adviser.lead)
        if adviser.entries != self._listed:
            self._listed = adviser.entries
            self.list.clear()
            self.list.addItems([words for _, words in self._listed])
        names, here = [name for name, _ in self._listed], self._session.scans.name
        self.list.setCurrentRow(names.index(here) if here in names else -1)
