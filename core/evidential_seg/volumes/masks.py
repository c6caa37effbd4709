"""Reading a mask onto the grid of its scan."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import RGB
from evidential_seg.volumes.labels import as_labels, check_values, count_labels
from evidential_seg.volumes.placement import no_overlap, outside_notice, place
from evidential_seg.volumes.reading import blaming, read_header, read_volume, reader_of
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.structures import LabelMap, Layer, Structure, name_key
from evidential_seg.volumes.volume import Volume

_MAX_COLOURS = 64


@dataclass(frozen=True)
class Mask:
    volume: Volume
    """Label values, in the smallest unsigned type that holds them."""
    names: dict[int, str] = field(default_factory=dict)
    colours: dict[int, str] = field(default_factory=dict)
    """As "#rrggbb"."""
    notices: tuple[str, ...] = ()


def read_mask(sources: Sequence[Source], onto: Grid, known: Mapping[int, str] | None = None) -> Mask:
    """A plain label map keeps its values. Named structures take the value that `known` has for their name."""
    labels = LabelMap(onto.shape, known or {}, later_wins=sources[0].answers.overlap == "later")
    notices: list[str] = []
    owners: dict[str, Source] = {}
    for source in sources:
        for layer in _layers(source.model_copy(update={"is_mask": True}), onto, alone=len(sources) == 1):
            notices += layer.notices
            if not layer.structures and len(sources) == 1:
                return _finished(Mask(Volume(layer.array, onto), notices=layer.notices), sources)
            check_values(layer.array, layer.structures, source)
            labels.add(layer.array, _chosen(layer.structures, source, owners))
    if not labels.names and owners:
        raise UserError(
            f"{sources[0]} has none of the structures {', '.join(sources[0].answers.structures)}.",
            f"Give --structures with some of: {', '.join(owners)}.",
        )
    told = tuple(dict.fromkeys([*notices, *labels.notices()]))
    return _finished(Mask(Volume(labels.array, onto), labels.names, labels.colours, told), sources)


def _finished(mask: Mask, sources: Sequence[Source]) -> Mask:
    for source in sources:
        if outside_notice(source) in mask.notices and not mask.volume.array.any():
            raise no_overlap(source, "mask")
    return mask


def _chosen(
    structures: Mapping[int, Structure], source: Source, owners: dict[str, Source]
) -> dict[int, Structure]:
    """Those that the user wants. Two readers' outlines of one structure are not to be merged."""
    wanted = {name_key(name) for name in source.answers.structures}
    chosen = {}
    for stored, structure in structures.items():
        key = name_key(structure.name)
        owner = owners.setdefault(key, source)
        if not wanted or key in wanted:
            if owner != source:
                raise UserError(
                    f"Both {owner} and {source} outline {structure.name}.", "Keep only one of them."
                )
            chosen[stored] = structure
    return chosen


def _layers(source: Source, onto: Grid, alone: bool) -> Iterator[Layer]:
    with blaming(source):
        reader = reader_of(source)
        named: Iterable[Layer] | None = reader.layers(source, onto) if hasattr(reader, "layers") else None
        yield from [_plain_layer(source, onto, alone)] if named is None else named


def _plain_layer(source: Source, onto: Grid, alone: bool) -> Layer:
    volume, structures = _label_volume(source)
    if source.structure:
        values = list(count_labels(volume.array)) or [1]
        if len(values) == 1:
            structures = {values[0]: Structure(source.structure, source.value or 1)}
        elif not alone:
            raise UserError(
                f"{source} has {len(values)} label values, but its case has one mask for each structure.",
                "Keep either one mask with all labels, or a binary mask for each structure.",
            )
    array, notices = place(volume, onto, source, "mask")
    return Layer(array, structures, notices)


def _label_volume(source: Source) -> tuple[Volume, dict[int, Structure]]:
    """In a coloured picture, each colour but black is a structure."""
    if source.index is not None or read_header(source).channel_names != RGB:
        volume = read_volume(source)
        return Volume(as_labels(volume.array, source), volume.grid), {}
    red, green, blue = (read_volume(source.model_copy(update={"index": index})) for index in range(3))
    if np.array_equal(red.array, green.array) and np.array_equal(red.array, blue.array):
        return Volume(as_labels(red.array, source), red.grid), {}
    packed = red.array.astype(np.uint32) << 16 | green.array.astype(np.uint32) << 8 | blue.array
    colours = {code: f"#{code:06x}" for code in count_labels(packed)}
    if len(colours) > _MAX_COLOURS:
        raise UserError(
            f"{source} looks like an image, not a mask: it has {len(colours):,} colours.",
            "Save the mask as a PNG with one colour for each class and no smoothed edges.",
        )
    return Volume(packed, red.grid), {code: Structure(name, 1, name) for code, name in colours.items()}
