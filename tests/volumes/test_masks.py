import nibabel as nib
import nrrd
import numpy as np
import pytest
import SimpleITK as sitk
import tifffile
from evidential_seg.specs.errors import UserError
from evidential_seg.volumes.grid import Grid
from evidential_seg.volumes.labels import check_values
from evidential_seg.volumes.masks import read_mask
from evidential_seg.volumes.reading import read_header
from evidential_seg.volumes.source import Source
from PIL import Image

from tests.volumes.scans import AFFINE, GRID, SHAPE, answered, asymmetric_mask, noise, only_case, save_nifti

MASK = asymmetric_mask()


def shifted(*voxels):
    return AFFINE @ nib.affines.from_matvec(np.eye(3), voxels)


def save_segmentation(path, layers, segments, affine=AFFINE):
    """As Slicer does. Each segment is (name, layer, value)."""
    header = {"space": "right-anterior-superior", "space origin": affine[:3, 3], "kinds": ["domain"] * 3}
    header |= {"space directions": affine[:3, :3].T, "Segmentation_MasterRepresentation": "Binary labelmap"}
    if len(layers) > 1:
        header["kinds"] = ["list", *header["kinds"]]
        header["space directions"] = np.vstack([[np.nan] * 3, header["space directions"]])
    for number, (name, layer, value) in enumerate(segments):
        fields = {"ID": f"S{number}", "Name": name, "Layer": layer, "LabelValue": value, "Color": "1 0 0.2"}
        header |= {f"Segment{number}_{key}": text for key, text in fields.items()}
    nrrd.write(str(path), (np.stack(layers) if len(layers) > 1 else layers[0]).astype(np.uint8), header)
    return Source(path=path)


@pytest.mark.parametrize(
    ("values", "dtype"), [((100, 200, 255), "u1"), ((1, 2, 4), "f4"), ((7, 300, 70_000), "i4")]
)
def test_label_values_are_kept(tmp_path, values, dtype):
    array = np.array([0, *values[:2], 0, values[2]], dtype)[MASK]
    mask = read_mask([save_nifti(tmp_path / "m.nii", array)], GRID)
    np.testing.assert_array_equal(mask.volume.array, array)
    assert mask.volume.array.dtype.kind == "u" and not mask.notices


def test_over_255_small_classes_are_a_mask(tmp_path):
    array = np.kron(np.arange(400, dtype=np.int16).reshape(10, 10, 4), np.ones((2, 2, 2), np.int16))
    mask = read_mask([save_nifti(tmp_path / "m.nii", array)], Grid.from_affine(array.shape, AFFINE))
    np.testing.assert_array_equal(mask.volume.array, array)


@pytest.mark.parametrize(
    "image", [noise(), noise() - 500, noise() / 1000, (noise() % 128).astype("u1"), MASK * np.nan]
)
def test_an_image_is_not_taken_for_a_mask(tmp_path, image):
    with pytest.raises(UserError, match=r"m\.nii looks like an image"):
        read_mask([save_nifti(tmp_path / "m.nii", image)], GRID)


def test_an_image_with_wide_flat_areas_is_not_taken_for_a_mask(tmp_path):
    image = np.ones((200, 200, 2), np.int16)
    image[:40] += noise((40, 200, 2)) % 100
    with pytest.raises(UserError, match="looks like an image"):
        read_mask([save_nifti(tmp_path / "m.nii", image)], Grid.from_affine(image.shape, AFFINE))


def test_a_stray_value_is_named_with_its_file_and_count():
    check_values(MASK, {1, 2, 4}, "m.nii")
    with pytest.raises(UserError, match=r"m\.nii .* 2 \(2 voxels\)"):
        check_values(MASK, {1, 4}, "m.nii")


def test_rounding_noise_needs_no_notice(tmp_path):
    mask = read_mask([save_nifti(tmp_path / "m.nii", MASK, AFFINE + np.eye(4, k=1) * 1e-4)], GRID)
    assert np.array_equal(mask.volume.array, MASK) and not mask.notices


def test_a_cropped_or_finer_mask_is_resampled_with_a_notice(tmp_path):
    cropped = save_nifti(tmp_path / "a.nii", MASK[1:5, 1:4, 1:3], shifted(1, 1, 1))
    fine = save_nifti(
        tmp_path / "b.nii", MASK.repeat(3, axis=0), shifted(-1 / 3, 0, 0) @ np.diag([1 / 3, 1, 1, 1])
    )
    for source in (cropped, fine):
        mask = read_mask([source], GRID)
        np.testing.assert_array_equal(mask.volume.array, MASK)
        assert len(mask.notices) == 1 and "resampled" in mask.notices[0]


def test_labels_beyond_the_scan_are_reported_or_refused(tmp_path):
    assert (
        "outside" in read_mask([save_nifti(tmp_path / "a.nii", MASK[1:], shifted(-2, 0, 0))], GRID).notices[1]
    )
    for distance in (-5, 100):
        with pytest.raises(UserError, match="does not overlap"):
            read_mask([save_nifti(tmp_path / "a.nii", MASK[1:], shifted(distance, 0, 0))], GRID)


def test_the_same_shape_with_another_geometry_is_asked_about(tmp_path):
    source = save_nifti(tmp_path / "m.nii", MASK, shifted(1, 0, 0))
    with pytest.raises(UserError, match="--mask-geometry"):
        read_mask([source], GRID)
    for answer, expected in (("image", MASK), ("header", np.roll(MASK, 1, axis=0))):
        mask = read_mask([answered(source, mask_geometry=answer)], GRID)
        assert np.array_equal(mask.volume.array, expected) and mask.notices


def test_a_mask_without_geometry_is_asked_about_only_if_its_scan_has_one(tmp_path):
    tifffile.imwrite(tmp_path / "m.tif", MASK.T)
    source = Source(path=tmp_path / "m.tif")
    np.testing.assert_array_equal(read_mask([source], Grid.unplaced(SHAPE, (1, 2, 3))).volume.array, MASK)
    with pytest.raises(UserError, match="--mask-geometry"):
        read_mask([source], GRID)
    with pytest.raises(UserError, match="has shape"):
        read_mask([source], Grid.unplaced((5, 6, 7)))


def test_masks_fit_a_scan_whose_sform_lacks_the_spacing(tmp_path):
    scan = nib.Nifti1Image(noise(), np.eye(4))
    scan.header.set_zooms((1.5, 1.5, 10))
    nib.save(scan, tmp_path / "scan.nii")
    grid = read_header(Source(path=tmp_path / "scan.nii")).grid
    for sizes in ((1, 1, 1), (1.5, 1.5, 10)):  # as nibabel and ITK would save them
        whole = nib.Nifti1Image(MASK, np.diag([*sizes, 1]))
        for image in (whole, whole.slicer[1:, 1:, 1:]):
            nib.save(image, tmp_path / "m.nii")
            np.testing.assert_array_equal(
                read_mask([Source(path=tmp_path / "m.nii")], grid).volume.array, MASK
            )


def test_segments_are_matched_to_classes_by_name(tmp_path):
    source = save_segmentation(
        tmp_path / "a.seg.nrrd", [MASK], [("Tumour", 0, 1), ("left_lung", 0, 2), ("new", 0, 4)]
    )
    mask = read_mask([source], GRID, known={1: "Left lung", 2: "tumour", 4: "heart"})
    assert mask.names == {2: "tumour", 1: "Left lung", 3: "new"} and mask.colours[3] == "#ff0033"
    np.testing.assert_array_equal(mask.volume.array, np.array([0, 2, 1, 0, 3])[MASK])


def test_segments_that_nobody_named_go_by_value(tmp_path):
    source = save_segmentation(tmp_path / "a.seg.nrrd", [MASK == 1], [("Segment_1", 0, 1)])
    assert read_mask([source], GRID, known={1: "liver"}).names == {1: "liver"}


def test_overlap_goes_to_the_smaller_structure_unless_the_user_says_otherwise(tmp_path):
    layers, segments = [MASK == 2, MASK > 0], [("tumour", 0, 1), ("liver", 1, 1)]
    source = save_segmentation(tmp_path / "a.seg.nrrd", layers, segments)
    mask = read_mask([source], GRID)
    np.testing.assert_array_equal(mask.volume.array, np.array([0, 2, 1, 0, 2])[MASK])
    assert "tumour took 2 from liver" in mask.notices[0]
    np.testing.assert_array_equal(
        read_mask([answered(source, overlap="later")], GRID).volume.array, (MASK > 0) * 2
    )
    assert read_mask([answered(source, structures=["Liver"])], GRID).names == {2: "liver"}
    with pytest.raises(UserError, match="tumour, liver"):
        read_mask([answered(source, structures=["lung"])], GRID)


def test_cropped_and_empty_segmentations(tmp_path):
    cropped = save_segmentation(
        tmp_path / "a.seg.nrrd", [MASK[1:5, 1:2, 1:2]], [("a", 0, 1)], shifted(1, 1, 1)
    )
    np.testing.assert_array_equal(read_mask([cropped], GRID).volume.array, MASK == 1)
    for segments in ([("a", 0, 1)], []):
        mask = read_mask(
            [save_segmentation(tmp_path / "b.seg.nrrd", [np.zeros((1, 1, 1))], segments, np.eye(4))], GRID
        )
        assert not mask.volume.array.any() and len(mask.names) == len(segments)


def test_one_binary_file_for_each_structure(tmp_path):
    save_nifti(tmp_path / "s01/ct.nii.gz", noise())
    save_nifti(tmp_path / "s01/segmentations/spleen.nii.gz", (MASK == 1) * np.uint8(255))
    aorta = save_nifti(tmp_path / "aorta.nii", (MASK == 2).astype(np.uint8)).path
    sitk.WriteImage(sitk.ReadImage(aorta), tmp_path / "s01/segmentations/aorta.mha")
    aorta.unlink()
    mask = read_mask(only_case(tmp_path).mask, GRID)
    assert mask.names == {1: "aorta", 2: "spleen"}
    np.testing.assert_array_equal(mask.volume.array, np.array([0, 2, 1, 0, 0])[MASK])
    save_nifti(tmp_path / "s01/segmentations/all.nii.gz")
    with pytest.raises(UserError, match="3 label values"):
        read_mask(only_case(tmp_path).mask, GRID)


def test_picture_masks_with_a_palette_colours_one_bit_or_jpeg(tmp_path):
    labels = np.kron(MASK[..., 1], np.ones((5, 5), np.uint8))
    grid = Grid.unplaced((*labels.shape, 1))

    def read(picture, name):
        picture.save(tmp_path / name)
        return read_mask([Source(path=tmp_path / name)], grid)

    indexed = Image.fromarray(labels.T)
    np.testing.assert_array_equal(read(indexed.convert("RGB"), "grey.png").volume.array[..., 0], labels)
    indexed.putpalette([0, 0, 0, 0, 200, 0, 255, 0, 0])
    np.testing.assert_array_equal(read(indexed, "palette.png").volume.array[..., 0], labels)
    coloured = read(indexed.convert("RGB"), "coloured.png")
    assert coloured.colours == {1: "#00c800", 2: "#ff0000"}
    np.testing.assert_array_equal(coloured.volume.array[..., 0], labels)
    binary = Image.fromarray(labels.T > 0)
    np.testing.assert_array_equal(read(binary, "bits.png").volume.array[..., 0], labels > 0)
    np.testing.assert_array_equal(read(binary.convert("L"), "a.jpg").volume.array[..., 0], (labels > 0) * 255)
    with pytest.raises(UserError, match="JPEG"):
        read(Image.fromarray(labels.T * 100), "b.jpg")
