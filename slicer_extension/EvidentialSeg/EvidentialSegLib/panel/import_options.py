"""The replies to what files leave open. Each has the name of the option that a message asks for."""

from typing import Any

import qt
from evidential_seg.workbench.options import ANSWER_OPTIONS
from evidential_seg.workbench.session.import_form import NO_UNKNOWN_VALUE, import_options

from .controls import column, form, label


class ImportOptions:
    def __init__(self) -> None:
        self.answers = {name: qt.QLineEdit() for name in ANSWER_OPTIONS}
        for name, (example, meaning) in ANSWER_OPTIONS.items():
            self.answers[name].setPlaceholderText(example)
            self.answers[name].setToolTip(meaning)
        self.unknown_value = qt.QSpinBox()
        self.unknown_value.setRange(NO_UNKNOWN_VALUE, 65535)
        self.unknown_value.setValue(NO_UNKNOWN_VALUE)
        self.unknown_value.setSpecialValueText("none: masks are complete")
        fields = {"unknown_value": self.unknown_value, **self.answers}
        self.widget = column(
            label("Fill one in when a message names it, then open the folder again."),
            form(*((f"--{name.replace('_', '-')}", field) for name, field in fields.items())),
        )

    def values(self) -> dict[str, Any]:
        return import_options(
            {name: field.text for name, field in self.answers.items()}, self.unknown_value.value
        )
