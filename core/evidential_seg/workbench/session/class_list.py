"""The project's classes. A class is named by its value, which never changes."""

from psygnal import Signal

from evidential_seg.specs.classes import LabelClass
from evidential_seg.workbench.session.context import Context, Part, verb

_LANE = "classes"
_REREAD_SECONDS = 2.0


class ClassList(Part):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.all: tuple[LabelClass, ...] = ()

    @property
    def values(self) -> tuple[int, ...]:
        return tuple(label.value for label in self.all)

    @verb
    def add(self, name: str | None = None) -> LabelClass:
        added = self._context.project.classes.add(name)
        self.refresh()
        return added

    @verb
    def rename(self, value: int, name: str) -> None:
        self._context.project.classes.rename(value, name)
        self.refresh()

    @verb
    def recolour(self, value: int, colour: str) -> None:
        """`colour` is #rrggbb."""
        self._context.project.classes.recolour(value, colour)
        self.refresh()

    @verb
    def keep_all_pieces(self, value: int, keep: bool) -> None:
        """Takes effect when the cases are next predicted."""
        self._context.project.classes.keep_all_pieces(value, keep)
        self.refresh()

    def refresh(self) -> None:
        self._context.background.forget(_LANE)
        self._show(self._context.opened.classes.all() if self._context.opened else ())

    def poll(self) -> None:
        if self._is_due(_LANE, _REREAD_SECONDS):
            self._run(_LANE, self._context.project.classes.all, self._show)

    def _show(self, classes: tuple[LabelClass, ...]) -> None:
        if classes != self.all:
            self.all = classes
            self.changed.emit()
