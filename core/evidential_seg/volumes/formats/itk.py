"""Reading NRRD and MetaImage."""

import re
from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np
import SimpleITK as sitk

from evidential_seg.volumes.formats.nrrd import segments_by_layer
from evidential_seg.volumes.grid import SWAP_LPS_RAS, Grid
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.labels import as_labels
from evidential_seg.volumes.placement import place
from evidential_seg.volumes.reading import read_header
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.structures import Layer, Structure
from evidential_seg.volumes.volume import Volume

# ITK fills in 1 mm and its own axes where a header is silent, and does not tell.
_STATES_AXES = re.compile(
    rb"^(space directions:|(TransformMatrix|Orientation|Rotation|Offset|Position) *=)", re.M
)
_STATES_SIZE = re.compile(rb"^(space directions:|spacings:|Element(Spacing|Size) *=)", re.M)
_STATES_COLOUR = re.compile(rb"^kinds:.*-color", re.M)


def describe(source: Source) -> Header:
    with source.path.open("rb") as file:
        text = file.read(2**14)
    reader = _reader(source)
    size, dimensions = reader.GetSize(), reader.GetDimension()
    axes = min(dimensions, 3)
    affine = np.eye(4)
    steps = np.reshape(reader.GetDirection(), (dimensions, dimensions)) * reader.GetSpacing()
    affine[:axes, :axes], affine[:axes, 3] = steps[:axes, :axes], reader.GetOrigin()[:axes]
    grid = Grid.from_affine((*size, 1, 1)[:3], SWAP_LPS_RAS @ affine).model_copy(
        update={
            "has_geometry": bool(_STATES_SIZE.search(text)),
            "has_orientation": axes == 3 and bool(_STATES_AXES.search(text)),
        }
    )
    if _STATES_COLOUR.search(text):
        return Header(grid, volumes=3, channel_names=RGB)
    return Header(grid, volumes=reader.GetNumberOfComponents() * int(np.prod(size[3:], dtype=object)))


def load(source: Source) -> np.ndarray:
    volumes = _volumes(_reader(source).Execute())
    return volumes[0] if len(volumes) == 1 else volumes[source.index or 0].copy(order="F")


def layers(source: Source, onto: Grid) -> Iterator[Layer] | None:
    reader = _reader(source)
    # SimpleITK hands on the bytes of a name that is not UTF-8 as surrogates, which JSON cannot hold.
    fields = {
        key: reader.GetMetaData(key).encode(errors="replace").decode() for key in reader.GetMetaDataKeys()
    }
    if not any(key.startswith(("Segment0_", "Segmentation_")) for key in fields):
        return None
    return _placed_layers(source, onto, segments_by_layer(fields))


def array_of(image: sitk.Image) -> np.ndarray:
    """The image's own memory, kept alive by the array. SimpleITK offers a copy, or a view that dangles."""
    interface = sitk.GetArrayViewFromImage(image).__array_interface__
    writable = interface | {"data": (interface["data"][0], False)}
    return np.asarray(SimpleNamespace(__array_interface__=writable, image=image))


def _placed_layers(source: Source, onto: Grid, segments: dict[int, dict[int, Structure]]) -> Iterator[Layer]:
    grid, volumes = read_header(source).grid, _volumes(_reader(source).Execute())
    for number, structures in (segments or {0: {}}).items():
        # Slicer saves an empty segmentation as one voxel, anywhere.
        if number >= len(volumes) or not volumes[number].any():
            yield Layer(np.zeros(onto.shape, np.uint8, order="F"), structures)
        else:
            array, notices = place(Volume(as_labels(volumes[number], source), grid), onto, source, "mask")
            yield Layer(array, structures, notices)


def _reader(source: Source) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetImageIO("MetaImageIO" if source.path.suffix.lower() in (".mha", ".mhd") else "NrrdImageIO")
    reader.SetFileName(str(source.path))
    reader.ReadImageInformation()
    return reader


def _volumes(image: sitk.Image) -> list[np.ndarray]:
    shape = (*image.GetSize(), 1, 1)[:3]
    array = array_of(image).reshape(-1, *shape[::-1], image.GetNumberOfComponentsPerPixel())
    return [component for step in array for component in step.T]
