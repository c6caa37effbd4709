"""The stored values of a DICOM file."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.pixels import apply_color_lut, iter_pixels

from evidential_seg.volumes.formats.dicom.files import opened

_PIXEL_MODULE = (
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PlanarConfiguration", "PixelRepresentation"),
    *("BitsAllocated", "BitsStored", "HighBit", "PhotometricInterpretation", "PixelData"),
)


def read_frames(path: Path, numbers: Sequence[int]) -> Iterator[np.ndarray]:
    """Each is (rows, columns), with a last axis of three if in colour. Bright is always high."""
    with opened(path) as dataset:
        syntax = dataset.file_meta.TransferSyntaxUID
        if syntax.is_compressed and syntax != uid.RLELossless:
            decoded = _decompressed(dataset)
            frames = (decoded[number] for number in numbers)
        elif dataset.BitsAllocated == 1 and dataset.Rows * dataset.Columns % 8:
            # Such frames start within a byte, and pydicom decodes them only all at once.
            decoded = dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)
            frames = (decoded[number] for number in numbers)
        else:
            frames = (frame for frame in iter_pixels(dataset, indices=numbers))
        for frame in frames:
            if dataset.PhotometricInterpretation == "PALETTE COLOR" and dataset.get("Modality") != "SEG":
                yield apply_color_lut(frame, dataset)
            elif dataset.PhotometricInterpretation == "MONOCHROME1":
                yield ~frame if dataset.PixelRepresentation else 2**dataset.BitsStored - 1 - frame
            else:
                yield frame


def _decompressed(dataset: Dataset) -> np.ndarray:
    """ITK has every JPEG codec built in. It gets the pixels alone, or it would rescale all frames alike."""
    import SimpleITK as sitk

    bare = Dataset(
        {dataset[keyword].tag: dataset[keyword] for keyword in _PIXEL_MODULE if keyword in dataset}
    )
    if bare.SamplesPerPixel == 1:
        bare.add_new("PhotometricInterpretation", "CS", "MONOCHROME2")
    bare.SOPClassUID, bare.SOPInstanceUID = uid.EnhancedMRImageStorage, uid.generate_uid()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    with TemporaryDirectory() as folder:
        bare.save_as(Path(folder, "pixels.dcm"), enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(Path(folder, "pixels.dcm")), imageIO="GDCMImageIO"))
