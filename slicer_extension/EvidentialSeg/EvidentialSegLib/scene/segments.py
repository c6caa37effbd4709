"""Masks to segmentation nodes and back. A segment's class is its tag, never its place in the list."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk
from evidential_seg.specs.classes import LabelClass
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

from .geometry import Lattice, Node, transform_between

CLASS_TAG = "EvidentialSeg.LabelValue"
_LABELMAP = "Binary labelmap"
_SURFACE = "Closed surface"

Segment = Any


@dataclass(frozen=True)
class Kind:
    """A class, or the background stroke."""

    value: int
    name: str
    colour: str


@dataclass(frozen=True)
class Flattened:
    labels: np.ndarray
    """In the file's order. 0 where no segment lies."""
    overlaps: dict[tuple[int, int], int]
    """Voxels, by the value that got them and the value that lost them."""


def kinds_of(classes: Sequence[LabelClass]) -> list[Kind]:
    return [Kind(label.value, label.name, label.colour.lower()) for label in classes]


def segments_of(node: Node) -> Iterator[tuple[str, Segment]]:
    segmentation = node.GetSegmentation()
    return ((key, segmentation.GetSegment(key)) for key in segmentation.GetSegmentIDs())


def value_of(segment: Segment) -> int | None:
    tag = vtk.reference("")
    return int(tag.get()) if segment.GetTag(CLASS_TAG, tag) and tag.get().isdecimal() else None


def values_of(node: Node) -> dict[str, int]:
    """By segment id, for the segments that have a tag."""
    return {key: value for key, segment in segments_of(node) if (value := value_of(segment)) is not None}


def colour_of(segment: Segment) -> str:
    return "#" + bytes(round(part * 255) for part in segment.GetColor()).hex()


def dress(segment: Segment, kind: Kind) -> None:
    if (value_of(segment), segment.GetName(), colour_of(segment)) == (kind.value, kind.name, kind.colour):
        return
    segment.SetTag(CLASS_TAG, str(kind.value))
    segment.SetName(kind.name)
    segment.SetColor(*(part / 255 for part in bytes.fromhex(kind.colour[1:])))


def ensure_segments(node: Node, kinds: Sequence[Kind]) -> None:
    """Adds an empty segment for each kind that has none."""
    segmentation, present = node.GetSegmentation(), set(values_of(node).values())
    for kind in kinds:
        if kind.value not in present:
            key = segmentation.AddEmptySegment(segmentation.GenerateUniqueSegmentID(f"class_{kind.value}"))
            dress(segmentation.GetSegment(key), kind)


def write(node: Node, labels: np.ndarray, kinds: Sequence[Kind], lattice: Lattice) -> None:
    """Replaces the voxels of every tagged segment. Values of `labels` that are no kind stay empty."""
    segmentation = node.GetSegmentation()
    had_surface = segmentation.ContainsRepresentation(_SURFACE)
    segmentation.RemoveRepresentation(_SURFACE)
    ensure_segments(node, kinds)
    numbers = {kind.value: number for number, kind in enumerate(kinds, 1)}
    image = _labelmap(lattice.to_slicer(labels), numbers, lattice)
    for key, value in values_of(node).items():
        if value in numbers:
            segment = segmentation.GetSegment(key)
            segment.SetLabelValue(numbers.pop(value))
            segment.AddRepresentation(_LABELMAP, image)
        else:  # A second segment of one class.
            segmentation.RemoveSegment(key)
    image.Modified()
    if had_surface:
        node.CreateClosedSurfaceRepresentation()


def flatten(node: Node, values: Mapping[str, int], lattice: Lattice, scan: Node, stroke: int) -> Flattened:
    """The segments named in `values`, as they show on `scan`.

    The smaller segment keeps an overlap, as when masks are imported, and any class beats `stroke`.
    """
    segmentation = node.GetSegmentation()
    images = {key: segmentation.GetSegment(key).GetRepresentation(_LABELMAP) for key in values}
    layer_of = {key: segmentation.GetLayerIndex(key, _LABELMAP) for key in values}
    layers = {layer_of[key]: image for key, image in images.items()}
    placed = {layer: _on_lattice(image, node, lattice, scan) for layer, image in layers.items()}
    can_overlap = len(layers) > 1

    def inside(key: str) -> np.ndarray:
        return placed[layer_of[key]][1] == segmentation.GetSegment(key).GetLabelValue()

    def rank(key: str) -> tuple[bool, int, int]:
        return values[key] == stroke, int(np.count_nonzero(inside(key))), values[key]

    labels = np.zeros(lattice.grid.shape, np.min_scalar_type(stroke), order="F")
    overlaps: Counter[tuple[int, int]] = Counter()
    for key in sorted(values, key=rank) if can_overlap else values:
        where, target = inside(key), lattice.to_slicer(labels)[placed[layer_of[key]][0]]
        if can_overlap:
            taken = where & (target != 0) & (target != values[key])
            for winner, count in zip(*np.unique(target[taken], return_counts=True), strict=True):
                overlaps[int(winner), values[key]] += int(count)
            where &= ~taken
        np.copyto(target, values[key], where=where, casting="unsafe")
    return Flattened(labels, overlaps)


def is_empty(segment: Segment) -> bool:
    image = segment.GetRepresentation(_LABELMAP)
    if image is None or image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return True
    return not (vtk_to_numpy(image.GetPointData().GetScalars()) == segment.GetLabelValue()).any()


def fingerprint(node: Node, scan: Node) -> tuple[Any, ...]:
    """Changes with any edit. Asking is surer than listening: effects and Undo send different events."""
    parents = [each.GetParentTransformNode() for each in (node, scan)]
    marks: list[Any] = [each and (each.GetID(), each.GetTransformToWorldMTime()) for each in parents]
    for key, segment in segments_of(node):
        image = segment.GetRepresentation(_LABELMAP)
        marks.append((key, value_of(segment), segment.GetLabelValue(), image and image.GetMTime()))
    return tuple(marks)


def _labelmap(labels: np.ndarray, numbers: Mapping[int, int], lattice: Lattice) -> Any:
    """Cropped to what it marks, which keeps the editor's undo states small."""
    plane = labels.max(axis=0)
    spans = [np.flatnonzero(each) for each in (labels.max(axis=(1, 2)), plane.max(axis=1), plane.max(axis=0))]
    box = tuple(slice(span[0], span[-1] + 1) if len(span) else slice(0, 1) for span in spans)
    voxels = np.zeros(labels[box].shape, np.min_scalar_type(len(numbers)))
    for value, number in numbers.items():
        np.copyto(voxels, number, where=labels[box] == value, casting="unsafe")
    image = lattice.blank_image()
    image.SetExtent(*(end for part in box[::-1] for end in (part.start, part.stop - 1)))
    image.GetPointData().SetScalars(numpy_to_vtk(voxels.ravel(), deep=True))
    return image


def _on_lattice(image: Any, node: Node, lattice: Lattice, scan: Node) -> tuple[tuple[slice, ...], np.ndarray]:
    """A (k, j, i) box of the lattice, and the layer's voxels in it."""
    if image is None or image.IsEmpty() or image.GetPointData().GetScalars() is None:
        return (slice(0, 0),) * 3, np.zeros((0, 0, 0), np.uint8)
    reference, tools = lattice.blank_image(), slicer.vtkOrientedImageDataResample
    if node.GetTransformNodeID() != scan.GetTransformNodeID() or not tools.DoGeometriesMatch(
        image, reference
    ):
        image = _resampled(image, transform_between(scan, node), lattice)
    low, high = np.reshape(image.GetExtent(), (3, 2))[::-1].T
    voxels = vtk_to_numpy(image.GetPointData().GetScalars()).reshape(high - low + 1)
    start, stop = (np.clip(end, 0, lattice.grid.shape[::-1]) for end in (low, high + 1))
    inner = map(slice, np.maximum(start - low, 0), np.maximum(stop - low, 0))
    return tuple(map(slice, start, stop)), voxels[tuple(inner)]


def _resampled(image: Any, scan_to_node: Any, lattice: Lattice) -> Any:
    """Each voxel of the scan takes the nearest voxel of `image`."""
    node_to_image, mapping = vtk.vtkMatrix4x4(), vtk.vtkGeneralTransform()
    image.GetWorldToImageMatrix(node_to_image)
    mapping.Concatenate(node_to_image)
    mapping.Concatenate(scan_to_node)
    mapping.Concatenate(slicer.util.vtkMatrixFromArray(lattice.ijk_to_ras))
    linear, indexed, reslice = vtk.vtkTransform(), vtk.vtkImageData(), vtk.vtkImageReslice()
    indexed.SetExtent(image.GetExtent())
    indexed.GetPointData().SetScalars(image.GetPointData().GetScalars())
    is_linear = slicer.vtkMRMLTransformNode.IsGeneralTransformLinear(mapping, linear)
    reslice.SetResliceTransform(linear if is_linear else mapping)
    reslice.SetInputData(indexed)
    reslice.SetOutputOrigin(0, 0, 0)
    reslice.SetOutputSpacing(1, 1, 1)
    reslice.SetOutputExtent(lattice.blank_image().GetExtent())
    reslice.Update()
    return reslice.GetOutput()
