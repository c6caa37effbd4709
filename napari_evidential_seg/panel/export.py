"""Step 6: handing results on, and applying a model to any open image."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.model import ModelMetadata
from evidential_seg.workbench.exporting import FORMATS, MODEL_SUFFIX
from evidential_seg.workbench.session import Session
from evidential_seg.workbench.session.applier import Applied
from napari.layers import Image
from qtpy.QtCore import QUrl
from qtpy.QtGui import QDesktopServices

from napari_evidential_seg.foreign import Taken, add_result, placement_of
from napari_evidential_seg.panel.controls import Choices, Section, say, text
from napari_evidential_seg.panel.forms import ChannelFields, PathField
from napari_evidential_seg.stage import Stage
from napari_evidential_seg.stage.looks import is_map


class ExportStep(Section):
    def __init__(self, session: Session, stage: Stage) -> None:
        super().__init__(session, stage)
        self.format, self.out = Choices("What to write."), PathField("d", "A new or empty folder")
        self.format.offer(FORMATS.items())
        self.export = self.button("Export", "No file of yours is replaced.", self._export, primary=True)
        self.report = self.button(
            "Report", "One page on the cohort, the model and the volumes.", lambda: session.report(_browse)
        )
        self.model = PathField("r", "This project's model, or a file", f"*{MODEL_SUFFIX}")
        self.channels, self.about = ChannelFields(), text(role="note")
        self.apply = self.button("Apply", "The result comes as new layers.", self._apply)
        self.add(text("Export", "heading"))
        self.add(
            text(
                "A complete case gives its annotation, any other its prediction. nnU-Net gets no prediction.",
                "note",
            )
        )
        self.add(self.format)
        self.add(self.out)
        self.add(self.export, self.report)
        self.column.addSpacing(10)
        for widget in (
            text("Apply a model to an open image", "heading"),
            self.model,
            self.about,
            self.channels,
            self.apply,
        ):
            self.add(widget)
        self.column.addStretch(1)
        self._chosen: ModelMetadata | None = None
        self._show_result: Callable[[Applied], None] = lambda applied: None
        self.model.edit.changed.connect(self._read_model)
        session.applier.finished.connect(self._applied)

    def refresh(self) -> None:
        live, model = (
            self.session.applier.is_live,
            self._chosen if self.model.path else self.session.training.model,
        )
        images = [each for each in self.stage.viewer.layers if isinstance(each, Image) and not is_map(each)]
        for button in (self.export, self.report):
            button.setEnabled(self.session.project is not None)
        self.channels.offer(model.channels if model else (), images[::-1])
        say(self.about, f"It marks {', '.join(label.name for label in model.classes)}." if model else "")
        self.apply.setText("Applying… Cancel" if live else "Apply")

    def _export(self) -> None:
        if self.out.path is None:
            raise UserError("There is nowhere to export to.", "Choose a folder.")
        self.session.export(self.format.value, self.out.path)

    def _read_model(self) -> None:
        path = self.model.path
        self._chosen = self.session.applier.describe(path) if path and path.is_file() else None
        self.refresh()

    def _apply(self) -> None:
        applier = self.session.applier
        if applier.is_live:
            applier.cancel()
        elif not self.model.path and not self.session.training.model:
            raise UserError("There is no model to apply.", "Choose a model file, or train one.")
        elif applier.describe(self.model.path):
            layers = self.channels.layers()
            taken = [Taken.of(layer) for layer in layers]
            self._show_result = partial(
                add_result, self.stage.viewer, taken=taken[0], placement=placement_of(layers[0])
            )
            applier.start(self.model.path, layers[0].name, [each.volume for each in taken])
            if not taken[0].volume.grid.has_orientation:
                voxel = " x ".join(f"{size:g}" for size in layers[0].scale)
                self.session.messages.warn(
                    f"{layers[0].name} does not say how it lies in the body. Its axes are taken to point "
                    f"up, back and left, and its voxels to be {voxel} mm."
                )

    def _applied(self, applied: Applied) -> None:
        self._show_result(applied)


def _browse(page: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(page)))
