"""The dialogs that bring scans into a project."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evidential_seg.specs.errors import UserError
from evidential_seg.workbench.options import ANSWER_OPTIONS
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.import_form import NO_UNKNOWN_VALUE, import_options
from evidential_seg.workbench.session.session import suggested_project
from magicgui.types import FileDialogMode
from magicgui.widgets import FileEdit
from napari.components import ViewerModel
from napari.layers import Image
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from napari_evidential_seg.foreign import Taken
from napari_evidential_seg.panel.controls import Choices, folded, say, text, tooltip
from napari_evidential_seg.stage.turning import foreign_layers


class PathField(QWidget):
    """A line to type in, and a button to browse."""

    def __init__(self, mode: str, hint: str, pattern: str | None = None) -> None:
        super().__init__()
        self.edit = FileEdit(mode=FileDialogMode(mode), filter=pattern)
        self.edit.choose_btn.text = "…"
        self.line: QLineEdit = self.edit.line_edit.native
        self.line.setPlaceholderText(hint)
        self.setToolTip(hint)
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addRow(self.edit.native)

    @property
    def path(self) -> Path | None:
        return Path(self.line.text().strip()).expanduser() if self.line.text().strip() else None


class ChannelFields(QWidget):
    """One image layer for each channel."""

    def __init__(self) -> None:
        super().__init__()
        self.choices: dict[str, Choices] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)

    def offer(self, channels: Sequence[str], layers: Sequence[Image]) -> None:
        if list(channels) != list(self.choices):
            while self._form.rowCount():
                self._form.removeRow(0)
            self.choices = {name: Choices("The layer that holds this channel.") for name in channels}
            for name, choices in self.choices.items():
                label = text(name if len(channels) > 1 else "Image", wrap=False)
                self._form.addRow(label, choices)
        for name, choices in self.choices.items():
            ordered = sorted(layers, key=lambda layer: name.casefold() not in layer.name.casefold())
            choices.offer((layer, layer.name) for layer in ordered)

    def layers(self) -> list[Image]:
        layers = [choices.value for choices in self.choices.values()]
        if not layers or None in layers:
            raise UserError("No image is open in napari.", "Open one with File > Open.")
        if len(set(map(id, layers))) < len(layers):
            raise UserError("Two channels have the same layer.", "Choose one layer for each.")
        return layers


class _Form(QDialog):
    """It stays open, with the reason, if what was entered cannot be used."""

    def __init__(self, parent: QWidget, title: str, submit: Callable[[], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        self._submit, self.form = submit, QFormLayout(self)
        self.complaint = text()

    def finish(self) -> None:
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.form.addRow(self.complaint)
        self.form.addRow(buttons)
        self.open()

    def accept(self) -> None:
        try:
            self._submit()
        except UserError as error:
            say(self.complaint, str(error))
        else:
            super().accept()


class FolderForm(_Form):
    """Makes a project if `new` is set, and adds to the open one if not."""

    def __init__(self, parent: QWidget, session: Session, *, new: bool) -> None:
        super().__init__(parent, "New project" if new else "Add scans or masks", self._send)
        self._session, self._new = session, new
        self.images = PathField("d", "A folder of scans, or one file")
        self.labels = PathField("d", "Optional: masks named like their scans")
        self.project = PathField("d", "Optional: a new folder. Default: beside the scans")
        self.form.addRow("Scans", self.images)
        self.form.addRow("Masks", self.labels)
        if new:
            self.form.addRow("Project", self.project)
        self.unknown = QSpinBox(minimum=NO_UNKNOWN_VALUE, maximum=65535, value=NO_UNKNOWN_VALUE)
        self.unknown.setSpecialValueText("none: masks are complete")
        self.answers = {name: QLineEdit(placeholderText=form) for name, (form, _) in ANSWER_OPTIONS.items()}
        options = QWidget()
        rows = QFormLayout(options)
        rows.addRow("--unknown-value", self.unknown)
        self.unknown.setToolTip("In partial masks, such as scribbles, the value that means 'not annotated'.")
        for name, field in self.answers.items():
            field.setToolTip(tooltip(ANSWER_OPTIONS[name][1]))
            rows.addRow(f"--{name.replace('_', '-')}", field)
        self.form.addRow(folded("Options, for when a message names one", options))
        self.finish()

    def _send(self) -> None:
        images, labels = self.images.path, self.labels.path
        options = import_options(
            {name: field.text() for name, field in self.answers.items()}, self.unknown.value()
        )
        if not self._new:
            self._session.add(images, labels, **options)
        elif path := self.project.path or (images and suggested_project(images)):
            self._session.create(path, images, labels, **options)
        else:
            raise UserError("There are no scans.", "Name their folder, or a folder for an empty project.")


class LayerForm(_Form):
    """Adds an image that is open in napari. One that is exactly its file is referred to, any other copied."""

    def __init__(self, parent: QWidget, session: Session, viewer: ViewerModel) -> None:
        super().__init__(parent, "Add an open image", self._send)
        self._session = session
        images = foreign_layers(viewer, Image)
        self.channels = ChannelFields()
        self.channels.offer((session.project and session.project.cases.channels()) or ["image"], images)
        self.name = QLineEdit(placeholderText="Default: the layer's name")
        self.project = PathField("d", "A new folder")
        self.form.addRow(self.channels)
        self.form.addRow("Case name", self.name)
        if session.project is None:
            self.form.addRow("Project", self.project)
        self.finish()

    def _send(self) -> None:
        session, layers, name = self._session, self.channels.layers(), self.name.text().strip()
        taken = dict(zip(self.channels.choices, map(Taken.of, layers), strict=True))
        if session.project is None:
            if self.project.path is None:
                raise UserError("There is no project yet.", "Name a new folder for one.")
            session.create(self.project.path)
            session.settle()
        first, *others = taken.values()
        if session.project and first.file and not others and not name:
            session.add(first.file)
        elif session.project:
            session.add_volumes(name or layers[0].name, {key: each.volume for key, each in taken.items()})
        for layer in layers:
            layer.visible = False
