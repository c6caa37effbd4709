import itertools
import tempfile
from pathlib import Path

import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
from evidential_seg.specs.classes import LabelClass
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.orientation import Orientation
from evidential_seg.volumes.reading import read_header, read_volume
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume
from evidential_seg.volumes.writing import write_segmentation, write_volume
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from tests.volumes.scans import AFFINE, GRID, SHAPE, asymmetric_mask, marked_points, noise, save_nifti

AXIS_ORDERS = [
    np.column_stack([order, signs])
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
]
EXTENSIONS = [".nii.gz", ".nii", ".nrrd", ".seg.nrrd"]
CLASSES = [
    LabelClass(value=4, name="Hüfte := links\\n", colour="#ff8001"),
    LabelClass(value=1, name="liver", colour="#102030"),
    LabelClass(value=2, name="肿瘤", colour="#00ff7f"),
    LabelClass(value=300, name="never drawn", colour="#000000"),
]


def turned(affine, axes):
    """The same mask in the world, stored in another axis order by nibabel."""
    image = nib.Nifti1Image(asymmetric_mask(), affine).as_reoriented(axes)
    return Volume(np.asarray(image.dataobj), Grid.from_affine(image.shape, image.affine))


def read_by_others(path):
    if path.suffix == ".nrrd":
        array, header = nrrd.read(str(path))
        assert header["space"] == "left-posterior-superior"
        yield array, nib.affines.from_matvec(header["space directions"].T, header["space origin"]) * LPS
    else:
        yield np.asarray(nib.load(path).dataobj), nib.load(path).affine
    image = sitk.ReadImage(path)
    steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    yield sitk.GetArrayFromImage(image).T, nib.affines.from_matvec(steps, image.GetOrigin()) * LPS


LPS = np.array([[-1], [-1], [1], [1]])


def check_round_trip(path, affine, axes):
    volume = turned(affine, axes)
    if path.name.endswith(".seg.nrrd"):
        write_segmentation(path, volume, CLASSES, durable=False)
    else:
        write_volume(path, volume, durable=False)
    for array, read_affine in read_by_others(path):
        np.testing.assert_array_equal(array, volume.array)
        np.testing.assert_allclose(
            marked_points(array, read_affine), marked_points(asymmetric_mask(), affine), atol=1e-2
        )
    back = read_mask([Source(path=path)], Grid.from_affine(SHAPE, affine))
    np.testing.assert_array_equal(back.volume.array, asymmetric_mask())


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_mask_stays_in_place_in_all_48_axis_orders(tmp_path, extension):
    assert len(AXIS_ORDERS) == 48
    for axes in AXIS_ORDERS:
        check_round_trip(tmp_path / f"mask{extension}", AFFINE, axes)


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    angles=st.tuples(*[st.floats(-180, 180)] * 3),
    spacing=st.tuples(*[st.floats(0.2, 8)] * 3),
    origin=st.tuples(*[st.floats(-500, 500)] * 3),
    axes=st.sampled_from(AXIS_ORDERS),
)
def test_mask_stays_in_place_under_oblique_affines(extension, angles, spacing, origin, axes):
    affine = nib.affines.from_matvec(
        Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * spacing, origin
    )
    with tempfile.TemporaryDirectory() as folder:
        check_round_trip(Path(folder, f"mask{extension}"), affine, axes)


def test_all_axis_orders_turn_to_the_same_array_and_back():
    tilt = nib.affines.from_matvec(Rotation.from_euler("xz", [20, -15], degrees=True).as_matrix())
    for axes in AXIS_ORDERS:
        volume = turned(tilt @ AFFINE, axes)
        orientation = Orientation.of(volume.grid)
        canonical = orientation.apply(volume.array[None])
        np.testing.assert_array_equal(canonical[0], asymmetric_mask())
        assert np.shares_memory(canonical, volume.array)
        assert orientation.shape == SHAPE and orientation.spacing == pytest.approx((0.8, 1.5, 3))
        np.testing.assert_array_equal(orientation.undo(canonical)[0], volume.array)
        index = tuple(np.argwhere(volume.array == 4)[0])
        assert orientation.apply_index(index) == (1, 1, 2) and orientation.undo_index((1, 1, 2)) == index
        viewed = Orientation.of(volume.grid, "SPL").apply(volume.array)
        np.testing.assert_array_equal(viewed, asymmetric_mask()[::-1, ::-1].T)


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
def test_nifti_output_copies_the_geometry_fields_and_no_text(tmp_path, kind):
    scan = kind(noise(), None, kind.header_class(endianness=">"))
    scan.header.set_qform(AFFINE, code=1)
    scan.header.set_sform(np.diag([-1, -1, 1, 1]), code=4)
    scan.header["descrip"] = b"Familyname"
    nib.save(scan, tmp_path / "scan.nii")
    source = Source(path=tmp_path / "scan.nii")
    write_volume(tmp_path / "out.nii", Volume(asymmetric_mask(), read_header(source).grid), like=source)
    before, after = nib.load(source.path).header, nib.load(tmp_path / "out.nii").header
    for field in (
        "pixdim",
        "srow_x",
        "srow_y",
        "srow_z",
        "sform_code",
        "qform_code",
        "qoffset_y",
        "quatern_b",
    ):
        np.testing.assert_array_equal(after[field], before[field])
    assert b"Familyname" not in (tmp_path / "out.nii").read_bytes()


def test_a_scan_that_changed_does_not_move_the_mask(tmp_path):
    scan = save_nifti(tmp_path / "scan.nii", noise(), np.eye(4))
    write_volume(tmp_path / "out.nii", Volume(asymmetric_mask(), GRID), like=scan)
    np.testing.assert_allclose(nib.load(tmp_path / "out.nii").affine, AFFINE, atol=1e-5)


@pytest.mark.parametrize("spacing", [None, (0.5, 0.5, 2.0)])
def test_unknown_geometry_stays_unknown_in_nifti(tmp_path, spacing):
    grid = Grid.unplaced(SHAPE, spacing)
    write_volume(tmp_path / "out.nii.gz", Volume(asymmetric_mask() > 0, grid))
    assert read_header(Source(path=tmp_path / "out.nii.gz")).grid == grid


@pytest.mark.parametrize("extension", [".nii.gz", ".nrrd"])
def test_a_sheared_grid_is_kept_and_opens_in_itk(tmp_path, extension):
    affine = AFFINE.copy()
    affine[1, 2] = 1
    path = tmp_path / f"out{extension}"
    write_volume(path, Volume(asymmetric_mask(), Grid.from_affine(SHAPE, affine)))
    np.testing.assert_allclose(next(read_by_others(path))[1], affine, atol=1e-5)
    assert sitk.ReadImage(path).GetSize() == SHAPE


@pytest.mark.parametrize("extension", [".nii.gz", ".nrrd"])
def test_bytes_read_back_scaled(tmp_path, extension):
    levels = (noise() % 256).astype(np.uint8)
    write_volume(tmp_path / f"map{extension}", Volume(levels, GRID), scale=1 / 255)
    np.testing.assert_allclose(next(read_by_others(tmp_path / f"map{extension}"))[0], levels / 255, atol=1e-6)


@pytest.mark.parametrize("dtype", ["i1", ">i2", "u2", "i8", "f2", "f8"])
@pytest.mark.parametrize("extension", [".nii.gz", ".nrrd"])
def test_any_type_and_memory_order_is_written(tmp_path, extension, dtype):
    array = (noise((300, 200, 40)) % 100).astype(dtype)[::-1, :20]
    write_volume(
        tmp_path / f"out{extension}", Volume(array, Grid.from_affine(array.shape, AFFINE)), durable=False
    )
    np.testing.assert_array_equal(read_volume(Source(path=tmp_path / f"out{extension}")).array, array)


def test_segmentation_keeps_names_colours_and_values(tmp_path):
    write_segmentation(tmp_path / "a.seg.nrrd", Volume(asymmetric_mask(), GRID), CLASSES)
    mask = read_mask([Source(path=tmp_path / "a.seg.nrrd")], GRID)
    assert mask.names == {label.value: label.name for label in CLASSES}
    assert mask.colours == {label.value: label.colour for label in CLASSES}
    header = nrrd.read_header(str(tmp_path / "a.seg.nrrd"))
    assert (header["Segment1_Name"], header["Segment0_LabelValue"]) == ("liver", "4")


def test_refusals_leave_no_file(tmp_path):
    volume = Volume(asymmetric_mask(), GRID)
    with pytest.raises(UserError, match=r"4 \(1 voxel\)"):
        write_segmentation(tmp_path / "a.seg.nrrd", volume, CLASSES[1:])
    with pytest.raises(UserError, match="extension"):
        write_volume(tmp_path / "a.png", volume)
    assert not list(tmp_path.iterdir())
