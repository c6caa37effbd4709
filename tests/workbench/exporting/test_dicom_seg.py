"""The files are read back with pydicom alone."""

import sys

import nibabel as nib
import numpy as np
import pydicom
import pytest
from evidential_seg import Project, UserError
from evidential_seg.cli import main
from evidential_seg.project.annotations import Origin
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.volume import Volume
from pydicom import uid

from tests.volumes.dicoms import instance, item, save, save_series

SCAN = np.arange(9 * 7 * 5, dtype=np.int16).reshape(9, 7, 5)


def annotated(tmp_path, origin="painted", **options):
    """Every slice of a mask differs from the others, and none is symmetric."""
    project = Project.create(tmp_path / "project", tmp_path / "scans", **options)
    project.classes.add("Niere ü", 4, "#e69f00")
    project.classes.add("a\\b" + "x" * 70, 1)
    masks = {}
    for case in project.cases.all():
        mask = masks[case.name] = np.zeros(case.grid.shape, np.int16)
        for k in range(case.grid.shape[2]):
            mask[: k + 1, 1:3, k], mask[2, 5, k] = 4, k % 2
        project.annotations.save(
            case, Volume(mask, case.grid), "complete", based_on=0, origin=Origin(kind=origin)
        )
    return project, masks


def frames_of(path):
    """Each frame's segment, position, source image and (column, row) voxels."""
    seg = pydicom.dcmread(path)
    planes = seg.pixel_array.reshape(-1, seg.Rows, seg.Columns)
    for group, plane in zip(seg.PerFrameFunctionalGroupsSequence, planes, strict=True):
        number = group.SegmentIdentificationSequence[0].ReferencedSegmentNumber
        source = group.DerivationImageSequence[0].SourceImageSequence[0]
        yield number, list(group.PlanePositionSequence[0].ImagePositionPatient), source, plane.T


def assert_lies_on(path, series, planes):
    """`planes` is the mask on each image of `series`."""
    found, uids = np.zeros_like(planes), [image.SOPInstanceUID for image in series]
    for number, position, source, plane in frames_of(path):
        k = uids.index(source.ReferencedSOPInstanceUID)
        assert position == pytest.approx(list(series[k].ImagePositionPatient))
        found[..., k] += {1: 1, 2: 4}[number] * plane
    assert np.array_equal(found, planes)


def test_a_segmentation_refers_to_its_series_and_a_nifti_case_blocks_nothing(tmp_path, capsys, recwarn):
    latin = {"SpecificCharacterSet": "ISO_IR 100", "PatientName": "Müller"}
    series = save_series(tmp_path / "scans" / "first", SCAN, **latin)
    nib.save(nib.Nifti1Image(SCAN, np.eye(4)), tmp_path / "scans" / "second.nii.gz")
    project, masks = annotated(tmp_path, "corrected")
    with pytest.raises(SystemExit, match="3"):
        main(["export", str(project.root), "--to", "dicom-seg", "--out", str(tmp_path / "out")])
    said = capsys.readouterr().err
    assert "second: Its scan is not DICOM" in said and "Niere ü is 2, not 4" in said
    assert "Müller" not in said + "".join(str(each.message) for each in recwarn)
    (path,) = (tmp_path / "out").glob("*.dcm")
    assert_lies_on(path, series, masks["first"])
    seg = pydicom.dcmread(path)
    assert seg.ReferencedSeriesSequence[0].SeriesInstanceUID == series[0].SeriesInstanceUID
    assert (seg.StudyInstanceUID, seg.FrameOfReferenceUID, seg.PatientName) == ("1.2.3", "1.2.4", "Müller")
    assert [each.SegmentLabel for each in seg.SegmentSequence] == ["a b" + "x" * 61, "Niere ü"]
    assert seg.SegmentSequence[0].SegmentAlgorithmType == "SEMIAUTOMATIC"
    assert seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].PixelSpacing == [1.5, 0.5]
    assert (tmp_path / "out/cases.csv").read_text("utf-8-sig").splitlines()[1].startswith("first,corrected,")

    again = Project.create(tmp_path / "again", tmp_path / "scans" / "first", path)
    kidney, (case,) = again.classes.get("Niere ü"), again.cases.all()
    assert kidney.colour == "#e69f00"
    assert np.array_equal(again.annotations.load(case, 1).array == kidney.value, masks["first"] == 4)


@pytest.mark.parametrize("kind", ["sagittal", "uneven", "tilted", "anonymised", "empty"])
def test_awkward_series(tmp_path, kind):
    heights = [0, 2, 4, 8, 10] if kind == "uneven" else None
    series = save_series(tmp_path / "unchanged", SCAN, heights)
    for k, image in enumerate(series):
        if kind == "sagittal":
            image.ImageOrientationPatient, image.ImagePositionPatient = [0, 1, 0, 0, 0, -1], [-2 * k, 0, 0]
        elif kind == "tilted":
            image.ImagePositionPatient[1] += k
        elif kind == "anonymised":
            del image.PatientName, image.PatientBirthDate, image.StudyID, image.SliceThickness
        save(image, tmp_path / "scans" / "case" / f"{k}.dcm")
    project, masks = annotated(tmp_path)
    (case,) = project.cases.all()
    mask = masks[case.name]
    if kind == "empty":
        project.annotations.save(case, Volume(mask := mask * 0, case.grid), "complete", based_on=1)
    assert not project.export("dicom-seg", tmp_path / "out").problems
    assert_lies_on(
        tmp_path / "out" / f"{case.name}.dcm", series, mask[..., [0, 1, 2, 4, 5]] if heights else mask
    )


@pytest.mark.parametrize("volumes", [1, 2])
def test_frames_of_one_enhanced_file(tmp_path, volumes):
    heights = [4, 0, 8, 2, 6] * volumes
    alike = {
        "PlaneOrientationSequence": [item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        "PixelMeasuresSequence": [item(PixelSpacing=[1.5, 0.5], SliceThickness=2)],
    }
    shared, repeated = (alike, {}) if volumes == 1 else ({}, alike)
    image = instance(
        np.concatenate([SCAN.T] * volumes),
        SOPClassUID=uid.EnhancedMRImageStorage,
        Modality="MR",
        SeriesInstanceUID="1.2.5",
        SharedFunctionalGroupsSequence=[item(**shared)],
        PerFrameFunctionalGroupsSequence=[
            item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, height])], **repeated)
            for height in heights
        ],
    )
    save(image, tmp_path / "scans" / "case.dcm")
    project, masks = annotated(tmp_path, answers=Answers(fourth_axis="channels"))
    project.export("dicom-seg", tmp_path / "out")
    ((name, mask),) = masks.items()
    frames = list(frames_of(tmp_path / "out" / f"{name}.dcm"))
    assert len(frames) == 7
    for number, position, source, plane in frames:
        assert heights[np.ravel(source.ReferencedFrameNumber)[0] - 1] == position[2]
        assert np.array_equal(plane, mask[..., int(position[2]) // 2] == {1: 1, 2: 4}[number])


def test_one_message_if_nothing_can_be_written(project, tmp_path, monkeypatch):
    with pytest.raises(UserError, match=r"synthetic_01 \(1 more failed too\): Its scan is not DICOM"):
        project.export("dicom-seg", tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))
    monkeypatch.delitem(sys.modules, "evidential_seg.volumes.formats.dicom.segmentation")
    monkeypatch.setitem(sys.modules, "highdicom", None)
    with pytest.raises(UserError, match="pip install highdicom"):
        project.export("dicom-seg", tmp_path / "out")
