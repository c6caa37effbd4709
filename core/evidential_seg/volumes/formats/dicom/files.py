"""What one DICOM file says of itself. Nothing in a `DicomFile` names the patient."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pydicom
from pydicom.dataset import Dataset
from pydicom.tag import Tag

from evidential_seg.volumes.reading import MAX_FILE_VOXELS

# pydicom quotes a value that it dislikes, which may be a name.
warnings.filterwarnings("ignore", module="pydicom")

MASK_MODALITIES = ("SEG", "RTSTRUCT")
_MAX_FRAMES = 1_000_000
_TAGS = [
    Tag(keyword)
    for keyword in (
        *("Modality", "ImageType", "SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"),
        *("FrameOfReferenceUID", "SeriesNumber", "SeriesDescription", "InstanceNumber", "PatientName"),
        *("PatientBirthDate", "Rows", "Columns", "NumberOfFrames", "PhotometricInterpretation"),
        *("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing", "ImagerPixelSpacing"),
        *("SliceThickness", "SpacingBetweenSlices", "RescaleSlope", "RescaleIntercept", "EchoNumbers"),
        *("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"),
        *("ReferencedSeriesSequence", "ReferencedFrameOfReferenceSequence"),
    )
]


@dataclass(frozen=True, slots=True)
class Frame:
    """One slice. Positions and directions are in LPS millimetres, and empty if the file has none."""

    file: Path
    number: int
    position: tuple[float, ...]
    directions: tuple[float, ...]
    """Along a row, then along a column."""
    pixel_size: tuple[float, ...]
    """Between columns, then between rows."""
    thickness: float
    slope: float
    intercept: float
    order: tuple[float, ...]
    """Sorts the frames at one position into volumes."""


@dataclass(frozen=True, slots=True)
class DicomFile:
    path: Path
    modality: str
    image_type: tuple[str, ...]
    uid: str
    instance: int
    series: str
    """For a mask, the series that it was drawn on."""
    series_number: int
    description: str
    study: str
    frame_of_reference: str
    shape: tuple[int, int]
    in_colour: bool
    frames: tuple[Frame, ...]


def read_file(path: Path) -> DicomFile:
    stat = path.stat()
    return _read_file(path, stat.st_size, stat.st_mtime_ns)


@contextmanager
def opened(path: Path, **options: Any) -> Iterator[Dataset]:
    """Errors in the block lose pydicom's own words."""
    try:
        dataset = pydicom.dcmread(path, force=True, **options)
        if "TransferSyntaxUID" not in dataset.file_meta:
            dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        yield dataset
    except (ValueError, TypeError, AttributeError, LookupError, EOFError, NotImplementedError, RuntimeError):
        raise ValueError(
            f"the DICOM data in {path.name} is damaged, cut short or of an unknown kind"
        ) from None


def anonymous(text: object, dataset: Dataset) -> str:
    """Free text, less the patient's name and birth date, which staff type into any field."""
    words = [
        re.escape(word) for word in re.split(r"[\^=,\s]+", str(dataset.get("PatientName", ""))) if word[1:]
    ]
    patterns = [rf"(?<![^\W\d_]){word}(?![^\W\d_])" for word in words]
    if born := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", str(dataset.get("PatientBirthDate", ""))):
        year, month, day = born.groups()
        patterns += [
            r"\D?".join(parts) for parts in ((year, month, day), (day, month, year), (month, day, year))
        ]
    cleaned = str(text or "")
    for pattern in patterns:
        cleaned = re.sub(pattern, "", cleaned, flags=re.IGNORECASE)
    return " ".join(cleaned.split()).strip("_^, -")


def frame_value(dataset: Dataset, number: int, group: str, keyword: str) -> Any:
    """An enhanced file states it for the frame or for all frames; a classic one at the top."""
    for sequence, index in (
        ("PerFrameFunctionalGroupsSequence", number),
        ("SharedFunctionalGroupsSequence", 0),
    ):
        items = dataset.get(sequence)
        if items and items[index].get(group) and keyword in items[index].get(group)[0]:
            return items[index].get(group)[0].get(keyword)
    return dataset.get(keyword)


@lru_cache(maxsize=4096)
def _read_file(path: Path, *_version: int) -> DicomFile:
    with opened(path, stop_before_pixels=True, specific_tags=_TAGS) as dataset:
        shape = int(dataset.get("Columns") or 0), int(dataset.get("Rows") or 0)
        count = int(dataset.get("NumberOfFrames") or 1) if all(shape) else 0
        modality = str(dataset.get("Modality", ""))
        if count <= _MAX_FRAMES and count * shape[0] * shape[1] <= MAX_FILE_VOXELS:
            series, frame_of_reference = _references(dataset, modality)
            return DicomFile(
                path=path,
                modality=modality,
                image_type=tuple(map(str, _several(dataset.get("ImageType")))),
                uid=str(dataset.get("SOPInstanceUID", "")),
                instance=int(dataset.get("InstanceNumber") or 0),
                series=series,
                series_number=int(dataset.get("SeriesNumber") or 0),
                description=anonymous(dataset.get("SeriesDescription"), dataset),
                study=str(dataset.get("StudyInstanceUID", "")),
                frame_of_reference=frame_of_reference,
                shape=shape,
                in_colour=not str(dataset.get("PhotometricInterpretation") or "MONO").startswith("MONO"),
                frames=tuple(_frame(dataset, path, number) for number in range(count)),
            )
    raise ValueError(f"it claims {count:,} frames of {shape[0]} x {shape[1]} pixels, which is over the limit")


def _references(dataset: Dataset, modality: str) -> tuple[str, str]:
    frame = series = dataset
    if modality == "SEG":
        series = _first(dataset, "ReferencedSeriesSequence")
    elif modality == "RTSTRUCT":
        frame = _first(dataset, "ReferencedFrameOfReferenceSequence")
        series = _first(_first(frame, "RTReferencedStudySequence"), "RTReferencedSeriesSequence")
    return str(series.get("SeriesInstanceUID", "")), str(frame.get("FrameOfReferenceUID", ""))


def _frame(dataset: Dataset, path: Path, number: int) -> Frame:
    def numbers(group: str, keyword: str) -> tuple[float, ...]:
        return tuple(map(float, _several(frame_value(dataset, number, group, keyword))))

    measures, scaling = "PixelMeasuresSequence", "PixelValueTransformationSequence"
    thickness = numbers(measures, "SpacingBetweenSlices") or numbers(measures, "SliceThickness") or (0.0,)
    position = numbers("PlanePositionSequence", "ImagePositionPatient")
    directions = numbers("PlaneOrientationSequence", "ImageOrientationPatient")
    enhanced = "PerFrameFunctionalGroupsSequence" in dataset
    placed = (
        len(position) == 3
        and len(directions) == 6
        and (enhanced or (dataset.get("NumberOfFrames") or 1) == 1)
    )
    return Frame(
        file=path,
        number=number,
        position=position if placed else (),
        directions=directions if placed else (),
        pixel_size=(numbers(measures, "PixelSpacing") or numbers(measures, "ImagerPixelSpacing"))[::-1],
        thickness=abs(thickness[0]),
        slope=(numbers(scaling, "RescaleSlope") or (1.0,))[0],
        intercept=(numbers(scaling, "RescaleIntercept") or (0.0,))[0],
        order=(
            (numbers("", "EchoNumbers") or (0.0,))[0],
            float(dataset.get("InstanceNumber") or 0),
            *(numbers("FrameContentSequence", "DimensionIndexValues") if enhanced else ()),
            number,
        ),
    )


def _several(value: Any) -> list[Any]:
    if value is None or value == "":
        return []
    return [value] if isinstance(value, str | int | float) else list(value)


def _first(dataset: Dataset, sequence: str) -> Dataset:
    return (dataset.get(sequence) or [Dataset()])[0]
