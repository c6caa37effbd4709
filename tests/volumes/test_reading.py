import gzip
import subprocess
import sys

import h5py
import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.reading import read_channels, read_header, read_volume
from evidential_seg.volumes.source import Source
from PIL import Image

from tests.volumes.scans import AFFINE, GRID, SHAPE, answered, noise, only_case, save_nifti


def channels_of(path, **answers):
    case = only_case(path, **answers)
    array, grid, _ = read_channels(list(case.channels.values()))
    return list(case.channels), array, grid


@pytest.mark.parametrize(
    "name",
    ["a.nii", "a.nii.gz", "a.hdr", "a.nrrd", "a.nhdr", "a.mha", "a.mhd", "Ä b.1.NRRD", "脳.MHA", "A.NII.GZ"],
)
def test_what_itk_wrote_keeps_its_voxels_type_and_place(tmp_path, name):
    image = sitk.ReadImage(save_nifti(tmp_path / "start.nii", noise()).path)
    folder = tmp_path / "scans"
    folder.mkdir()
    sitk.WriteImage(image, folder / name.lower())
    (folder / name.lower()).rename(folder / name)
    _, array, grid = channels_of(folder)
    assert array.dtype == np.int16 and array.flags.writeable
    np.testing.assert_array_equal(array[0], noise())
    assert grid.matches(GRID) and grid.has_orientation and grid.voxel_ml == pytest.approx(0.0036)


@pytest.mark.parametrize("kind", [nib.Nifti1Image, nib.Nifti2Image])
def test_big_endian_scaled_nifti_with_only_a_qform_and_an_extension(tmp_path, kind):
    image = kind(noise() / 7, None, kind.header_class(endianness=">"))
    image.set_data_dtype(np.int16)
    image.set_qform(AFFINE, code=1)
    image.header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"some text"))
    nib.save(image, tmp_path / "a.nii.gz")
    volume = read_volume(Source(path=tmp_path / "a.nii.gz"))
    np.testing.assert_allclose(volume.array, noise() / 7, atol=0.01)
    assert volume.grid.matches(GRID)


def test_analyze_has_a_voxel_size_but_no_sides(tmp_path):
    nib.save(nib.AnalyzeImage(noise()[..., None], AFFINE), tmp_path / "a.img.gz")
    _, array, grid = channels_of(tmp_path / "a.img.gz")
    np.testing.assert_array_equal(array[0], noise())
    assert grid.voxel_ml == pytest.approx(0.0036) and not grid.has_orientation


def test_pixdim_measures_where_the_sform_disagrees(tmp_path):
    image = nib.Nifti1Image(noise(), np.eye(4))
    image.header.set_zooms((1.5, 1.5, 10))
    nib.save(image, tmp_path / "a.nii")
    header = read_header(Source(path=tmp_path / "a.nii"))
    assert header.grid.voxel_ml == pytest.approx(0.0225) and "pixdim" in header.notices[0]
    np.testing.assert_array_equal(header.grid.matrix, np.eye(4))


def test_metres_become_millimetres(tmp_path):
    image = nib.Nifti1Image(noise(), np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE)
    image.header.set_xyzt_units("meter")
    nib.save(image, tmp_path / "a.nii")
    assert read_header(Source(path=tmp_path / "a.nii")).grid.matches(GRID)


def test_slightly_skewed_axes_are_accepted(tmp_path):
    affine = AFFINE.copy()
    affine[0, 1] = 0.004
    header = read_header(save_nifti(tmp_path / "a.nii", affine=affine))
    assert header.grid.matches(GRID) and not header.notices


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.mhd", "a.tif", "a.h5"])
def test_no_geometry_means_no_millilitres_until_the_user_gives_a_size(tmp_path, name):
    nib.save(nib.Nifti1Image(noise(), None), tmp_path / "a.nii")
    nrrd.write(str(tmp_path / "a.nrrd"), noise())
    (tmp_path / "a.mhd").write_text(
        "NDims = 3\nDimSize = 7 6 5\nElementType = MET_SHORT\nElementDataFile = v.raw\n"
    )
    noise().T.tofile(tmp_path / "v.raw")
    tifffile.imwrite(tmp_path / "a.tif", noise().T, resolution=(72, 72))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["image"] = noise().T
    _, array, grid = channels_of(tmp_path / name)
    np.testing.assert_array_equal(array[0], noise())
    assert grid.voxel_ml is None and not grid.has_orientation
    grid = channels_of(tmp_path / name, voxel_size=(1, 2, 5))[2]
    assert grid.voxel_ml == pytest.approx(0.01) and not grid.has_orientation


def test_a_given_voxel_size_does_not_replace_a_stated_one(tmp_path):
    assert read_header(answered(save_nifti(tmp_path / "a.nii"), voxel_size=(9, 9, 9))).grid.matches(GRID)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.nrrd", "list.nrrd", "a.tif", "a.h5"])
def test_a_fourth_axis_is_read_as_channels_when_the_user_says_so(tmp_path, name):
    volumes = noise((2, *SHAPE))
    save_nifti(tmp_path / "a.nii.gz", np.moveaxis(volumes, 0, 3))
    nrrd.write(str(tmp_path / "a.nrrd"), np.moveaxis(volumes, 0, 3))
    nrrd.write(str(tmp_path / "list.nrrd"), volumes, {"kinds": ["list", "domain", "domain", "domain"]})
    tifffile.imwrite(tmp_path / "a.tif", volumes.transpose(0, 3, 2, 1))
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["image"] = volumes.transpose(0, 3, 2, 1)
    np.testing.assert_array_equal(channels_of(tmp_path / name, fourth_axis="channels")[1], volumes)


def test_ome_channels_stay_channels_with_their_names_and_voxel_size(tmp_path):
    volumes = noise((2, *SHAPE))
    sizes = {"PhysicalSizeX": 2, "PhysicalSizeY": 3, "PhysicalSizeZ": 0.5, "PhysicalSizeZUnit": "mm"}
    metadata = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "GFP"]}} | sizes
    tifffile.imwrite(tmp_path / "a.ome.tif", volumes.transpose(3, 0, 2, 1), metadata=metadata)
    names, array, grid = channels_of(tmp_path)
    assert names == ["DAPI", "GFP"] and grid.spacing == pytest.approx((0.002, 0.003, 0.5))
    np.testing.assert_array_equal(array, volumes)


def test_imagej_voxel_size(tmp_path):
    metadata = {"axes": "ZYX", "unit": "mm", "spacing": 3}
    tifffile.imwrite(tmp_path / "a.tif", noise().T, imagej=True, resolution=(2, 4), metadata=metadata)
    assert channels_of(tmp_path)[2].spacing == pytest.approx((0.5, 0.25, 3))


@pytest.mark.parametrize("how", ["appended", "lzw"])
def test_tiff_pages_are_slices(tmp_path, how):
    planes = noise().T.astype(np.uint16)
    if how == "appended":
        for plane in planes:
            tifffile.imwrite(tmp_path / "a.tif", plane, append=True)
    else:
        first, *rest = map(Image.fromarray, planes)
        first.save(tmp_path / "a.tif", save_all=True, append_images=rest, compression="tiff_lzw")
    np.testing.assert_array_equal(channels_of(tmp_path)[1][0], noise())


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_colour_pictures_have_three_channels(tmp_path, name):
    picture = (noise((6, 7, 4)) % 256).astype(np.uint8)
    Image.fromarray(picture).save(tmp_path / name)
    names, array, _ = channels_of(tmp_path)
    assert names == ["red", "green", "blue"]
    np.testing.assert_array_equal(array[..., 0], picture.T[:3])


def test_png_keeps_16_bits_and_jpeg_is_turned_as_viewers_show_it(tmp_path):
    Image.fromarray(noise((6, 7)).astype(np.uint16)).save(tmp_path / "a.png")
    np.testing.assert_array_equal(channels_of(tmp_path / "a.png")[1][0, ..., 0], noise((6, 7)).T)
    picture, exif = np.zeros((16, 32), np.uint8), Image.Exif()
    picture[:8, :8], exif[0x0112] = 255, 6  # to be turned clockwise
    Image.fromarray(picture).save(tmp_path / "b.jpg", exif=exif)
    array = channels_of(tmp_path / "b.jpg")[1][0, ..., 0]
    assert array.shape == (16, 32) and array[8:, :8].min() > 200


def test_a_channel_on_another_grid_is_resampled_with_a_notice(tmp_path):
    ramp = np.fromfunction(lambda i, j, k: i + 10 * j + 100 * k, (13, 11, 9), dtype=np.float32)
    fine = save_nifti(tmp_path / "b.nii", ramp, AFFINE @ np.diag([0.5, 0.5, 0.5, 1]))
    array, grid, notices = read_channels([save_nifti(tmp_path / "a.nii", noise()), fine])
    np.testing.assert_allclose(array[1], ramp[::2, ::2, ::2], atol=1e-2)
    assert grid.matches(GRID) and "b.nii" in notices[0]


def test_a_channel_that_lost_its_header_is_asked_about(tmp_path):
    first, second = save_nifti(tmp_path / "a.nii"), save_nifti(tmp_path / "b.nii", noise(), np.eye(4))
    with pytest.raises(UserError, match="--channel-geometry"):
        read_channels([first, second])
    np.testing.assert_array_equal(
        read_channels([first, answered(second, channel_geometry="image")])[0][1], noise()
    )


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_voxels_that_are_not_finite_are_counted(tmp_path, bad):
    array = noise().astype(np.float32)
    array[1, 2, :2] = bad
    with pytest.raises(UserError, match=r"a\.nii has 2 voxels"):
        read_channels([save_nifti(tmp_path / "a.nii", array)])


@pytest.mark.parametrize("extension", [".nii", ".nii.gz", ".nrrd", ".mha", ".tif", ".png", ".h5", ".dcm"])
@pytest.mark.parametrize("content", [b"", b"not a scan " * 99, None])
def test_an_unreadable_or_missing_file_is_named(tmp_path, extension, content):
    if content is not None:
        (tmp_path / f"bad{extension}").write_bytes(content)
    with pytest.raises(UserError, match=f"bad{extension}"):
        read_volume(Source(path=tmp_path / f"bad{extension}"))


@pytest.mark.parametrize("extension", [".nii", ".nii.gz", ".nrrd", ".mha", ".tif"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, extension):
    path = tmp_path / f"a{extension}"
    sitk.WriteImage(sitk.GetImageFromArray(noise((20, 20, 20))), path)
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(UserError, match="cannot be read"):
        read_volume(Source(path=path))


def test_a_flipped_bit_fails_the_checksum(tmp_path):
    packed = bytearray(gzip.compress(nib.Nifti1Image(noise(), AFFINE).to_bytes(), compresslevel=0))
    packed[-20] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(packed)
    with pytest.raises(UserError, match="cannot be read"):
        read_volume(Source(path=tmp_path / "a.nii.gz"))


@pytest.mark.parametrize("name", ["a.nii", "a.nrrd", "a.h5"])
def test_an_absurd_size_is_refused_from_the_header(tmp_path, name):
    header = nib.Nifti1Header()
    header.set_data_shape((30_000,) * 3)
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(400))
    (tmp_path / "a.nrrd").write_text(
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 30000 30000 30000\nencoding: raw\n\n"
    )
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("image", (30_000,) * 3, "u1", chunks=True)
    with pytest.raises(UserError, match=r"30000 x 30000 x 30000 voxels.*4,294,967,296"):
        read_header(Source(path=tmp_path / name))


def test_an_impossible_geometry_is_refused(tmp_path):
    image = nib.Nifti1Image(noise(), None)
    image.header["sform_code"] = 1
    nib.save(image, tmp_path / "a.nii")
    with pytest.raises(UserError, match="impossible"):
        read_header(Source(path=tmp_path / "a.nii"))


@pytest.mark.parametrize(("name", "data"), [("a.mhd", "a.raw"), ("a.nhdr", "a.raw"), ("a.hdr", "a.img")])
def test_fingerprint_follows_the_data_file_but_not_a_move(tmp_path, name, data):
    (tmp_path / "old").mkdir()
    sitk.WriteImage(sitk.GetImageFromArray(noise()), tmp_path / "old" / name)
    source = Source(path=tmp_path / "old" / name)
    before = source.fingerprint()
    moved = source.moved(tmp_path / "old", (tmp_path / "old").rename(tmp_path / "new"))
    assert moved.fingerprint() == before
    (tmp_path / "new" / data).write_bytes(b"changed")
    assert moved.fingerprint() != before


def test_importing_needs_only_what_slicer_has():
    code = (
        "import sys; from evidential_seg.volumes import source, grid, orientation\n"
        "assert not {'SimpleITK', 'nibabel', 'scipy'} & set(sys.modules)\n"
        "sys.modules.update(dict.fromkeys(['pydicom', 'highdicom', 'tifffile', 'h5py', 'PIL', 'skimage']))\n"
        "from evidential_seg.volumes import discovery, masks, writing\n"
        "from evidential_seg.volumes.formats import itk"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
