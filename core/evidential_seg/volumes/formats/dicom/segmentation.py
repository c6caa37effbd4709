"""Writing a mask as a DICOM segmentation (SEG) of the series that it lies on."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.sr.coding import Code

from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.version import VERSION
from evidential_seg.volumes.formats import dicom
from evidential_seg.volumes.formats.dicom.files import Frame, anonymous, opened
from evidential_seg.volumes.formats.dicom.series import scanned_frames
from evidential_seg.volumes.labels import as_numbered, numbered
from evidential_seg.volumes.reading import blaming, reader_of
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume

_PRODUCT = "Evidential Seg"
_TISSUE = Code("85756007", "SCT", "Tissue")
"""A segment needs a coded type, and a class has only a name."""
_ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")
_ALGORITHM_TYPES = {
    "painted": "MANUAL",
    "imported": "MANUAL",
    "predicted": "AUTOMATIC",
    "accepted": "AUTOMATIC",
}
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)
"""The standard wants them present, but anonymisers remove them."""
_ALIKE_IN_ALL_FRAMES = ("PixelMeasuresSequence", "PlaneOrientationSequence")
"""Some scanners repeat them for each frame, and highdicom looks only among the shared groups."""
_SERIES_NUMBER_OFFSET = 1000
_LABEL_BYTES = 64
_OTHER_FORMAT = "Export it as nifti or seg-nrrd instead."


def save(path: Path, mask: Volume, classes: Sequence[LabelClass], source: Source, state: str) -> None:
    """One binary segment for each class. `state` says how the mask came about, such as "corrected"."""
    with blaming(source):
        if reader_of(source) is not dicom:
            raise UserError(
                "Its scan is not DICOM, so there is no series for a DICOM SEG to refer to.",
                "Export it as nifti or seg-nrrd, or make the project from the DICOM series.",
            )
        frames = scanned_frames(source)
        images = [_header(file, mask.grid.spacing[2]) for file in dict.fromkeys(each.file for each in frames)]
    if len(frames) > 1 and not (frames[0].position and images[0].get("FrameOfReferenceUID")):
        raise UserError("Its series does not say where its slices lie, as a DICOM SEG must.", _OTHER_FORMAT)
    planes = as_numbered(mask.array, classes).T
    if mask.grid.scanned_slices:  # The grid's other slices are interpolated, and have no image to refer to.
        planes = planes[np.rint(mask.grid.scanned_slices).astype(int)]
    if len(planes) != len(frames):
        raise UserError("Its series has changed since it was added.", "Add its scan again.")
    try:
        # highdicom's warnings quote a patient's name that it finds oddly formed.
        with warnings.catch_warnings(action="ignore"):
            _segmentation(images, frames, planes, classes, state).save_as(path)
    except (ValueError, TypeError, AttributeError, LookupError, RuntimeError) as error:
        reason = anonymous(error, images[0]).rstrip(".")
        raise UserError(f"Its series cannot take a DICOM SEG: {reason}.", _OTHER_FORMAT) from None


def _header(file: Path, thickness: float) -> Dataset:
    with opened(file, stop_before_pixels=True) as image:
        for keyword in _MAY_BE_EMPTY:
            image.setdefault(keyword, "")
        image.SliceThickness = image.get("SliceThickness") or f"{thickness:.6g}"  # A SEG must state it.
        if groups := image.get("PerFrameFunctionalGroupsSequence"):
            image.SharedFunctionalGroupsSequence = image.get("SharedFunctionalGroupsSequence") or [Dataset()]
            for keyword in _ALIKE_IN_ALL_FRAMES:
                if keyword in groups[0]:
                    image.SharedFunctionalGroupsSequence[0].add(groups[0][keyword])
        return image


def _segmentation(
    images: Sequence[Dataset],
    frames: Sequence[Frame],
    planes: np.ndarray,
    classes: Sequence[LabelClass],
    state: str,
) -> Dataset:
    """`planes` is (frame, row, column)."""
    images[0].decode()  # Its text is copied into a file with another character set.
    positions = None
    if len(frames) > len(images):  # One file's frames come in any order.
        positions = [hd.PlanePositionSequence("PATIENT", frame.position) for frame in frames]
    return hd.seg.Segmentation(
        source_images=images,
        pixel_array=planes,
        plane_positions=positions,
        segmentation_type="BINARY",
        segment_descriptions=[_segment(number, label, state) for number, label in numbered(classes).items()],
        series_instance_uid=hd.UID(),
        series_number=(int(images[0].get("SeriesNumber") or 0) + _SERIES_NUMBER_OFFSET) % 2**31,
        series_description=f"{_PRODUCT}: {state}",
        sop_instance_uid=hd.UID(),
        instance_number=1,
        manufacturer=_PRODUCT,
        manufacturer_model_name=_PRODUCT,
        software_versions=VERSION,
        device_serial_number="none",
        content_label="SEGMENTATION",
        content_description="For research only",
        specific_character_set="ISO_IR 192",
    )


def _segment(number: int, label: LabelClass, state: str) -> hd.seg.SegmentDescription:
    kind = _ALGORITHM_TYPES.get(state, "SEMIAUTOMATIC")
    algorithm = hd.AlgorithmIdentificationSequence(_PRODUCT, _ARTIFICIAL_INTELLIGENCE, VERSION)
    # A backslash would split the text into two values.
    name = re.sub(r"[\\\x00-\x1f]", " ", label.name).encode()[:_LABEL_BYTES].decode(errors="ignore")
    segment = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=name,
        segmented_property_category=_TISSUE,
        segmented_property_type=_TISSUE,
        algorithm_type=kind,
        algorithm_identification=None if kind == "MANUAL" else algorithm,
        display_color=hd.color.CIELabColor.from_rgb(*bytes.fromhex(label.colour[1:])),
    )
    segment.SegmentDescription = f"Label value {label.value}"
    return segment
