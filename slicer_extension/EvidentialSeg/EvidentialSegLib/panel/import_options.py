"""The replies to what files leave open. Each has the name of the option that a message asks for."""

from typing import Any

import qt
from evidential_seg.workbench.options import ANSWER_OPTIONS, parse_answers

from .controls import column, form, label


class ImportOptions:
    def __init__(self) -> None:
        self.answers = {name: qt.QLineEdit() for name in ANSWER_OPTIONS}
        for name, (example, meaning) in ANSWER_OPTIONS.items():
            self.answers[name].setPlaceholderText(example)
            self.answers[name].setToolTip(meaning)
        self.unknown_value = qt.QSpinBox()
        self.unknown_value.setRange(-1, 65535)
        self.unknown_value.setValue(-1)
        self.unknown_value.setSpecialValueText("none: masks are complete")
        fields = {"unknown_value": self.unknown_value, **self.answers}
        self.widget = column(
            label("Fill one in when a message names it, then open the folder again."),
            form(*((f"--{name.replace('_', '-')}", field) for name, field in fields.items())),
        )

    def values(self) -> dict[str, Any]:
        """As `Session.add` takes them."""
        typed = {name: field.text.strip() for name, field in self.answers.items() if field.text.strip()}
        unknown = self.unknown_value.value
        return {"answers": parse_answers(typed), "unknown_value": unknown if unknown >= 0 else None}
