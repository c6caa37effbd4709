"""Small DICOM files for the tests."""

import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

PATIENT = {"PatientName": "Familyname^Givenname", "PatientBirthDate": "19310417", "PatientID": "1"}
STUDY = {"StudyInstanceUID": "1.2.3", "FrameOfReferenceUID": "1.2.4", "StudyID": "1", "AccessionNumber": ""}
STUDY |= {"StudyDate": "20200101", "StudyTime": "120000", "PatientSex": "O"}


def item(**fields):
    dataset = Dataset()
    dataset.update(fields)
    return dataset


def instance(pixels=None, **fields):
    dataset = item(**{"SOPClassUID": uid.CTImageStorage, "Modality": "CT"} | PATIENT | STUDY | fields)
    dataset.SOPInstanceUID = uid.generate_uid()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if pixels is not None:
        dataset.set_pixel_data(pixels, fields.get("PhotometricInterpretation", "MONOCHROME2"), 16)
    return dataset


def save(dataset, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def save_series(folder, array, heights=None, prefix="IM", **fields):
    """`array` is (column, row, slice). Neither file names nor instance numbers follow the positions."""
    fields = {
        "SeriesInstanceUID": uid.generate_uid(),
        "SeriesNumber": 2,
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [1.5, 0.5],
        "SliceThickness": 2,
    } | fields
    heights = heights or [2 * k for k in range(array.shape[2])]
    numbers = np.random.default_rng(0).permutation(len(heights)).tolist()
    datasets = []
    for plane, height, number in zip(array.T, heights, numbers, strict=True):
        position = [10, 20, 30 + height]
        datasets.append(
            instance(plane.copy(), ImagePositionPatient=position, InstanceNumber=number, **fields)
        )
        save(datasets[-1], folder / f"{prefix}{number}")
    return datasets


def save_structure_set(path, series, structures):
    """`structures` maps a name to polygons, each (points in the plane, height above the first slice)."""
    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series[0].SeriesInstanceUID)])
    dataset = instance(
        SOPClassUID=uid.RTStructureSetStorage,
        Modality="RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[
            item(FrameOfReferenceUID="1.2.4", RTReferencedStudySequence=[study])
        ],
        StructureSetROISequence=[item(ROINumber=n, ROIName=name) for n, name in enumerate(structures, 1)],
        ROIContourSequence=[
            item(
                ReferencedROINumber=n,
                ROIDisplayColor=[255, 0, n],
                ContourSequence=[_contour(*p) for p in polygons],
            )
            for n, polygons in enumerate(structures.values(), 1)
        ],
    )
    return save(dataset, path)


def _contour(points, height):
    data = [value for column, row in points for value in (10 + 0.5 * column, 20 + 1.5 * row, 30 + height)]
    return item(ContourGeometricType="CLOSED_PLANAR" if len(points) > 1 else "POINT", ContourData=data)
