import shutil

import highdicom as hd
import numpy as np
import pytest
import SimpleITK as sitk
from evidential_seg import evaluate
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.answers import Answers
from evidential_seg.volumes.discovery import find_cases
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_channels, read_header, read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_volume
from pydicom import uid
from pydicom.sr.codedict import codes

from tests.volumes.dicoms import instance, item, save, save_series, save_structure_set
from tests.volumes.scans import SHAPE, asymmetric_mask, noise, only_case

MASK = asymmetric_mask()
SQUARE = [(0.6, 0.6), (5.4, 0.6), (5.4, 4.4), (0.6, 4.4)]


def scan_in(folder):
    return read_volume(only_case(folder).channels["image"])


def mask_in(folder):
    case = only_case(folder)
    return read_mask(case.mask, read_header(case.channels["image"]).grid)


def save_seg(path, series, kind="BINARY", mask=MASK):
    segments = [
        hd.seg.SegmentDescription(
            number,
            name,
            codes.SCT.Organ,
            codes.SCT.Liver,
            "MANUAL",
            display_color=hd.color.CIELabColor(53.24, 80.09, 67.2),
        )
        for number, name in ((1, "liver"), (2, "tumour Givenname"))
    ]
    pixels = np.stack([mask.T == 1, mask.T == 2], axis=-1).astype(np.uint8)
    seg = hd.seg.Segmentation(series, pixels, kind, segments, hd.UID(), 9, hd.UID(), 1, "x", "x", "1", "1")
    return save(seg, path)


def test_a_series_is_sorted_rescaled_and_placed_as_itk_does(tmp_path):
    save_series(tmp_path / "p1/study/series", noise(), RescaleSlope=2, RescaleIntercept=-1024)
    assert only_case(tmp_path).name == "p1"
    volume = scan_in(tmp_path)
    assert volume.array.dtype == np.int16
    np.testing.assert_array_equal(volume.array, noise() * 2 - 1024)
    itk = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "p1/study/series")))
    expected = np.multiply(itk.TransformIndexToPhysicalPoint((6, 5, 4)), (-1, -1, 1))
    np.testing.assert_allclose((volume.grid.matrix @ (6, 5, 4, 1))[:3], expected)


def test_each_slice_has_its_own_scale(tmp_path):
    for k, dataset in enumerate(save_series(tmp_path, noise())):
        dataset.RescaleSlope, dataset.RescaleIntercept = 1 + k / 4, 0
        save(dataset, tmp_path / f"IM{dataset.InstanceNumber}")
    np.testing.assert_allclose(scan_in(tmp_path).array, noise() * (1 + np.arange(5) / 4))


def test_a_tilted_series_keeps_each_slice_where_its_header_puts_it(tmp_path):
    cos, sin = 0.948324, 0.317305
    save_series(tmp_path, noise(), ImageOrientationPatient=[1, 0, 0, 0, cos, -sin])
    volume = scan_in(tmp_path)
    np.testing.assert_array_equal(volume.array, noise())
    np.testing.assert_allclose(
        volume.grid.matrix @ (2, 4, 3, 1), (-11, -20 - 6 * cos, 36 - 6 * sin, 1), atol=1e-4
    )
    assert volume.grid.voxel_ml == pytest.approx(0.0015 * cos, rel=1e-4)


def test_a_missing_slice_is_interpolated_and_its_mask_has_no_gap(tmp_path):
    series = save_series(tmp_path, noise(), heights=[0, 2, 6, 8, 10])
    save_structure_set(tmp_path / "rt.dcm", series, {"box": [(SQUARE, 2), (SQUARE, 6)]})
    array, _, notices = read_channels([only_case(tmp_path).channels["image"]])
    np.testing.assert_array_equal(array[0][..., [0, 1, 3, 4, 5]], noise())
    np.testing.assert_allclose(array[0][..., 2], noise()[..., 1:3].mean(axis=2), atol=0.5)
    assert "missing or uneven" in notices[0]
    assert mask_in(tmp_path).volume.array[3, 3].tolist() == [0, 1, 1, 1, 0, 0]


def test_mixed_series_in_a_flat_folder_and_what_is_passed_over(tmp_path):
    folder = tmp_path / "flat"
    series = save_series(folder, noise(), prefix="A", SeriesDescription="T1 Familyname 17.04.1931")
    save_series(folder, noise(seed=1), prefix="B", SeriesNumber=3, SeriesDescription="Ax FLAIR")
    save_series(folder, noise(), prefix="C", SeriesNumber=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    sideways = {
        "SeriesInstanceUID": series[0].SeriesInstanceUID,
        "ImageOrientationPatient": [0, 1, 0, 0, 0, 1],
    }
    save_series(folder, noise((7, 6, 1)), prefix="D", **sideways)
    save(instance(noise((9, 9)), Modality="OT"), folder / "screenshot")
    save(instance(Modality="SR"), folder / "report.dcm")
    shutil.copy(folder / "A0", folder / "A0 copy")
    (folder / "README").write_text("notes")
    found = find_cases(folder)
    assert [case.name for case in found.cases] == ["flat_series2", "flat_series3"] and not found.problems
    assert "passed over: 9" in found.notices[0] and "2: T1, 3: Ax FLAIR" in found.notices[1]
    case = only_case(folder, series=["flair", "2"])
    assert case.name == "flat"
    np.testing.assert_array_equal(read_channels(list(case.channels.values()))[0], [noise(seed=1), noise()])
    (problem,) = find_cases(folder, answers=Answers(series=["t2"])).problems
    assert (
        "--series" in problem.remedy
        and "Familyname" not in str(problem)
        and "1931" not in problem.cause[-30:]
    )


def test_a_series_over_two_folders_is_one_but_patients_with_one_identifier_are_two(tmp_path):
    save_series(tmp_path / "disc/a", noise())
    (tmp_path / "disc/b").mkdir()
    (tmp_path / "disc/a/IM3").rename(tmp_path / "disc/b/IM3")
    np.testing.assert_array_equal(scan_in(tmp_path / "disc").array, noise())
    for name in ("p1", "p2"):
        save_series(tmp_path / "cohort" / name / "DICOM", noise(), SeriesInstanceUID="1.2.5")
    assert [case.name for case in find_cases(tmp_path / "cohort").cases] == ["p1", "p2"]


@pytest.mark.parametrize("codec", ["RLE", "JPEG-LS", "JPEG", "JPEG2000"])
def test_compressed_series_have_the_same_voxels(tmp_path, codec):
    array = noise((32, 32, 2)).astype(np.uint16)
    for dataset in save_series(tmp_path, array, RescaleSlope=1, RescaleIntercept=-1000):
        path = tmp_path / f"IM{dataset.InstanceNumber}"
        if codec.endswith(("RLE", "LS")):
            dataset.compress(uid.RLELossless if codec == "RLE" else uid.JPEGLSLossless)
        else:
            sitk.WriteImage(
                sitk.GetImageFromArray(dataset.pixel_array),
                path,
                True,
                imageIO="GDCMImageIO",
                compressor=codec,
            )
            packed = hd.io.dcmread(path)
            dataset["PixelData"], dataset.file_meta = packed["PixelData"], packed.file_meta
        assert dataset.file_meta.TransferSyntaxUID.is_compressed
        save(dataset, path)
    np.testing.assert_array_equal(scan_in(tmp_path).array, array.astype(int) - 1000)


def test_an_enhanced_file_with_two_volumes(tmp_path):
    volumes = noise((2, *SHAPE))
    order = [(time, k) for k in (4, 2, 0, 1, 3) for time in (1, 0)]
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, 3 * k])],
            FrameContentSequence=[item(DimensionIndexValues=[k + 1, time + 1])],
            PixelValueTransformationSequence=[item(RescaleSlope=time + 1, RescaleIntercept=0)],
        )
        for time, k in order
    ]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[1, 2])],
    )
    pixels = np.array([volumes[time, ..., k].T for time, k in order])
    groups = {"PerFrameFunctionalGroupsSequence": frames, "SharedFunctionalGroupsSequence": [shared]}
    save(instance(pixels, Modality="MR", **groups), tmp_path / "scan.dcm")
    assert "--fourth-axis" in find_cases(tmp_path).problems[0].remedy
    array, grid, _ = read_channels(list(only_case(tmp_path, fourth_axis="channels").channels.values()))
    np.testing.assert_array_equal(array, [volumes[0], 2 * volumes[1]])
    assert grid.spacing == (2, 1, 3)


def test_radiographs_are_cases_of_their_own_with_bright_as_high(tmp_path):
    picture = noise((6, 7)).astype(np.uint16)
    for name in ("a.dcm", "b.dcm"):
        save(instance(picture, Modality="CR", PhotometricInterpretation="MONOCHROME1"), tmp_path / name)
    first, _ = find_cases(tmp_path).cases
    volume = read_volume(first.channels["image"])
    np.testing.assert_array_equal(volume.array[..., 0], 65535 - picture.T)
    assert not volume.grid.has_geometry


def test_damaged_and_absurd_files_are_named(tmp_path):
    save_series(tmp_path / "a", noise())
    (tmp_path / "a/IM2").write_bytes((tmp_path / "a/IM2").read_bytes()[:-30])
    with pytest.raises(UserError, match="IM2 is damaged"):
        scan_in(tmp_path / "a")
    save(instance(Rows=60_000, Columns=60_000, NumberOfFrames=10**9), tmp_path / "huge.dcm")
    assert "over the limit" in find_cases(tmp_path).problems[0].cause


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_seg_finds_its_series_and_keeps_names_colours_and_place(tmp_path, kind):
    mask = np.where(MASK == 4, 0, MASK)
    mask[5, 4, 4] = 2
    save_seg(tmp_path / "elsewhere/x.dcm", save_series(tmp_path / "ct", noise()), kind, mask)
    read = mask_in(tmp_path)
    np.testing.assert_array_equal(read.volume.array, mask)
    assert read.names == {1: "liver", 2: "tumour"} and read.colours[1] == "#ff0000" and not read.notices


def test_a_later_seg_finds_its_case_by_its_series(tmp_path):
    save_series(tmp_path / "ct/a", noise())
    path = save_seg(tmp_path / "x.dcm", save_series(tmp_path / "ct/b", noise()))
    known = {case.name: case.channels["image"] for case in find_cases(tmp_path / "ct").cases}
    assert [case.name for case in find_cases(None, path, known=known).cases] == ["b"]


def test_seg_and_rtstruct_fit_a_scan_converted_to_another_axis_order(tmp_path):
    series = save_series(tmp_path / "ct", noise())
    scan = scan_in(tmp_path / "ct")
    turned = scan.grid.matrix[:, [2, 0, 1, 3]]
    grid = scan.grid.from_affine((5, 7, 6), turned)
    seg = read_mask([Source(path=save_seg(tmp_path / "seg.dcm", series))], grid)
    np.testing.assert_array_equal(
        Orientation.of(grid, "LPS").apply(seg.volume.array), np.where(MASK == 4, 0, MASK)
    )
    path = save_structure_set(tmp_path / "rt.dcm", series, {"box": [(SQUARE, 2)]})
    expected = np.zeros((5, 7, 6))
    expected[1, 1:6, 1:5] = 1
    np.testing.assert_array_equal(read_mask([Source(path=path)], grid).volume.array, expected)


def test_contours_have_holes_and_slants_and_points_are_no_structure(tmp_path):
    hole = [(1.6, 1.6), (3.4, 1.6), (3.4, 2.4), (1.6, 2.4)]
    triangle = [(-0.4, -0.4), (4.9, -0.4), (-0.4, 4.9)]
    structures = {"ring": [(SQUARE, 2), (hole, 2)], "wedge": [(triangle, 8)], "isocentre": [([(1, 1)], 1)]}
    save_structure_set(tmp_path / "rt", save_series(tmp_path, noise()), structures)
    expected = np.zeros(SHAPE)
    expected[1:6, 1:5, 1], expected[2:4, 2, 1] = 1, 0
    expected[..., 4] = 2 * (np.add.outer(range(7), range(6)) <= 4)
    mask = mask_in(tmp_path)
    np.testing.assert_array_equal(mask.volume.array, expected)
    assert mask.names == {1: "ring", 2: "wedge"} and mask.colours[2] == "#ff0002"


@pytest.mark.parametrize(("height", "cause"), [(3, "do not lie on the slices"), (500, "does not overlap")])
def test_contours_of_another_scan_are_refused(tmp_path, height, cause):
    save_structure_set(tmp_path / "rt", save_series(tmp_path, noise()), {"box": [(SQUARE, height)]})
    with pytest.raises(UserError, match=cause):
        mask_in(tmp_path)


def test_two_outlines_of_one_structure_are_not_merged(tmp_path):
    series = save_series(tmp_path, noise())
    for name in ("first.dcm", "second.dcm"):
        save_structure_set(tmp_path / name, series, {"box": [(SQUARE, 2)]})
    with pytest.raises(UserError, match=r"Both .* outline box"):
        mask_in(tmp_path)


def test_the_patient_is_named_nowhere(tmp_path):
    series = save_series(tmp_path / "in/a", noise(), SeriesDescription="Givenname_FAMILYNAME 1931-04-17")
    save_series(tmp_path / "in/b", noise(), SeriesDescription="19310417")
    save_structure_set(tmp_path / "in/rt", series, {"GTV familyname": [(SQUARE, 2)]})
    found = find_cases(tmp_path / "in")
    scan = found.cases[0].channels["image"]
    mask = read_mask(found.cases[0].mask, read_header(scan).grid)
    write_volume(tmp_path / "out.nii", Volume(mask.volume.array, mask.volume.grid), like=scan)
    told = f"{found} {mask.names} {(tmp_path / 'out.nii').read_bytes()}".replace(str(tmp_path), "").lower()
    assert mask.names == {1: "GTV"} and found.notices
    assert not any(word in told for word in ("familyname", "givenname", "1931"))


def test_predictions_are_scored_against_outlines(tmp_path):
    series = save_series(tmp_path / "ct", noise())
    seg = save_seg(tmp_path / "seg.dcm", series)
    for truth in (seg, save_structure_set(tmp_path / "rt.dcm", series, {"box": [(SQUARE, 2)]})):
        mask = read_mask([Source(path=truth)], scan_in(tmp_path / "ct").grid).volume
        write_volume(tmp_path / "predicted.nii.gz", mask)
        result = evaluate(tmp_path / "predicted.nii.gz", truth)
        assert (result.mean_dice, result.unit, result.problems) == (1, "mm", ())
