"""The replies to what files leave open. Each has the name of the option that a message asks for."""

from typing import Any, Literal, get_args, get_origin

import qt
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.records import first_complaint
from evidential_seg.volumes.answers import Answers
from pydantic import ValidationError

from .controls import Choice, Widget, column, form, label


class ImportOptions:
    def __init__(self) -> None:
        self.choices: dict[str, Choice[str | None]] = {}
        self.lists: dict[str, Widget] = {}
        for name, field in Answers.model_fields.items():
            kind = get_args(field.annotation)[0]
            if get_origin(kind) is Literal:
                self.choices[name] = Choice([(None, "not said"), *((word, word) for word in get_args(kind))])
            else:
                self.lists[name] = qt.QLineEdit()
                self.lists[name].setPlaceholderText("with commas between")
        self.unknown_value = qt.QSpinBox()
        self.unknown_value.setRange(-1, 65535)
        self.unknown_value.setValue(-1)
        self.unknown_value.setSpecialValueText("none: masks are complete")
        widgets = {name: choice.widget for name, choice in self.choices.items()} | self.lists
        widgets["unknown_value"] = self.unknown_value
        rows = [(f"--{name.replace('_', '-')}", widget) for name, widget in widgets.items()]
        self.widget = column(
            label("Set one when a message asks for it, then open the folder again."), form(*rows)
        )

    def values(self) -> dict[str, Any]:
        """As `Session.add` takes them."""
        given: dict[str, Any] = {name: choice.value for name, choice in self.choices.items()}
        for name, edit in self.lists.items():
            if words := edit.text.replace(",", "\n").splitlines():
                given[name] = [word.strip() for word in words if word.strip()]
        try:
            answers = Answers.model_validate(given)
        except ValidationError as error:
            raise UserError(f"{first_complaint(error)}.", "Correct it under 'How to read files'.") from error
        unknown = self.unknown_value.value
        return {"answers": answers, "unknown_value": unknown if unknown >= 0 else None}
