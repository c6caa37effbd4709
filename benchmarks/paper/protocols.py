"""What the papers fix for each data set, beyond the paper recipe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evidential_seg.specs.plan import Plan


@dataclass(frozen=True)
class Protocol:
    title: str
    values: tuple[int, ...]
    """Of the classes in the masks. With one class, any value but 0 is it."""
    regions: Mapping[str, tuple[int, ...]]
    """What is scored, as class indices."""
    cases: tuple[int, int, int]
    """For training, validation and testing. Validation cases are set aside and never used."""
    labelled: int
    patch: tuple[int, ...]
    stride: tuple[int, ...]
    learning_rate: float = 0.1
    millimetres: float | None = None
    """The side of a voxel, in 3-D."""
    random_split: bool = False
    """Whether a folder of cases that are not yet split will do."""
    cut_to_target: bool = False

    @property
    def overrides(self) -> dict[str, Any]:
        """Both papers standardise each scan on its own, CT included."""
        spacing = self.millimetres and (self.millimetres,) * 3
        return {"modality": "mr", "dimensions": len(self.patch), "spacing": spacing}

    def imposed_on(self, plan: Plan) -> Plan:
        return plan.changed(
            preparation=plan.preparation.changed(slice_shape=self.patch if len(self.patch) == 2 else None),
            patch=self.patch,
            window=self.patch,
            window_stride=self.stride,
            optimiser=plan.optimiser.changed(learning_rate=self.learning_rate),
        )


PROTOCOLS = {
    "left-atrium": Protocol(
        "Left atrium",
        values=(1,),
        regions={"atrium": (1,)},
        cases=(80, 0, 20),
        labelled=8,
        patch=(112, 112, 80),
        stride=(18, 18, 4),
        millimetres=0.625,
    ),
    "pancreas": Protocol(
        "Pancreas-CT",
        values=(1,),
        regions={"pancreas": (1,)},
        cases=(62, 0, 20),
        labelled=6,
        patch=(96, 96, 96),
        stride=(16, 16, 16),
        millimetres=1.0,
        random_split=True,
        cut_to_target=True,
    ),
    "acdc": Protocol(
        "ACDC",
        values=(1, 2, 3),
        regions={"RV": (1,), "Myo": (2,), "LV": (3,)},
        cases=(140, 20, 40),
        labelled=14,
        patch=(256, 256),
        stride=(256, 256),
    ),
    "brats": Protocol(
        "BraTS 2020",
        values=(1, 2, 4),
        regions={"WT": (1, 2, 3), "TC": (1, 3), "ET": (3,)},
        cases=(300, 39, 30),
        labelled=30,
        patch=(224, 224),
        stride=(224, 224),
        learning_rate=0.01,
        random_split=True,
    ),
}
