"""PNG, JPEG and BMP."""

import numpy as np
from PIL import ExifTags, Image, ImageOps

from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.header import RGB, Header
from evidential_seg.volumes.source import Source

_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


def describe(source: Source) -> Header:
    with Image.open(source.path) as picture:
        sideways = _is_jpeg(picture) and picture.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        grid = Grid.unplaced((*(picture.size[::-1] if sideways else picture.size), 1))
        return Header(grid, volumes=3, channel_names=RGB) if _in_colour(picture, source) else Header(grid)


def load(source: Source) -> np.ndarray:
    with Image.open(source.path) as picture:
        # A mask is drawn on the picture as viewers show it.
        shown = ImageOps.exif_transpose(picture) if _is_jpeg(picture) else picture
        if _in_colour(picture, source):
            shown = shown.convert("RGB").getchannel(source.index or 0)
        elif len(shown.getbands()) > 1:
            shown = shown.getchannel(0)
        array = np.array(shown.convert("L").point(bool) if shown.mode == "1" else shown)
        if source.is_mask and _is_jpeg(picture):
            array = _without_ringing(array)
    return array.T[..., None]


def _is_jpeg(picture: Image.Image) -> bool:
    return picture.format in ("JPEG", "MPO")


def _in_colour(picture: Image.Image, source: Source) -> bool:
    return not source.is_mask if picture.mode in ("P", "PA") else len(picture.getbands()) > 2


def _without_ringing(array: np.ndarray) -> np.ndarray:
    """Only black and white can be told apart again after lossy compression."""
    if np.mean((array > 64) & (array < 192)) > 0.02 * np.mean(array >= 192) or 0 < array.max() < 192:
        raise ValueError("JPEG has blurred its labels, so a mask that is not black and white must be a PNG")
    return np.where(array > 127, np.uint8(255), np.uint8(0))
