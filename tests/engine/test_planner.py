import dataclasses

import numpy as np
import pytest
from evidential_seg.engine.cache import cache_name
from evidential_seg.engine.planning.resources import step_bytes
from evidential_seg.specs.errors import UserError

from tests.engine.scenes import as_case, cohort, job_in, plan_for, scene

LARGE = {"shape": (160, 140, 100), "labelled": 1, "unlabelled": 0}


@pytest.mark.parametrize(
    ("shape", "spacing", "dimensions"),
    [
        ((24, 20, 16), (1, 1, 2), 3),
        ((24, 20, 6), (1, 1, 8), 2),
        ((6, 24, 20), (8, 1, 1), 2),
        ((24, 20, 1), (1, 1, 1), 2),
    ],
)
def test_thick_slices_and_pictures_are_two_dimensional(tmp_path, shape, spacing, dimensions):
    plan = plan_for(job_in(tmp_path, cohort(shape=shape, spacing=spacing)))
    assert plan.dimensions == dimensions
    assert plan.preparation.spacing == (spacing if dimensions == 3 else (1, 1))


def test_less_time_speed_or_memory_gives_a_coarser_plan(tmp_path):
    cases = cohort(**LARGE)
    laptop = plan_for(job_in(tmp_path, cases, minutes=5))
    hurried = plan_for(job_in(tmp_path, cases, minutes=1))
    server = plan_for(job_in(tmp_path, cases, minutes=5), speed=60)
    cramped = plan_for(job_in(tmp_path, cases, minutes=5), speed=60, free_bytes=1e9)
    assert hurried.preparation.spacing > laptop.preparation.spacing > server.preparation.spacing
    assert server.network.widths[0] > laptop.network.widths[0]
    assert step_bytes(cramped, 3) < 1e9 < step_bytes(server, 3)


def test_overrides_are_followed(tmp_path):
    overrides = {"dimensions": 3, "spacing": (2, 2, 8), "modality": "ct"}
    plan = plan_for(job_in(tmp_path, cohort(shape=(64, 64, 6), spacing=(1, 1, 8)), overrides=overrides))
    assert plan.preparation.spacing == (2, 2, 8)
    assert plan.preparation.ct_windows[0] is not None
    assert plan.network.strides[0] == (2, 2, 1)


def test_pictures_cannot_be_forced_into_three_dimensions(tmp_path):
    with pytest.raises(UserError, match="2-D images"):
        plan_for(job_in(tmp_path, cohort(shape=(24, 20, 1)), overrides={"dimensions": 3}))


def test_ct_is_told_from_mr_for_each_channel(tmp_path):
    image, labels = scene(0)
    hounsfield = image.copy()
    hounsfield[:, :2] = -1000
    job = job_in(tmp_path, [as_case("both", np.concatenate([image, hounsfield]), labels)])
    mr, ct = plan_for(dataclasses.replace(job, channels=("mr", "ct"))).preparation.ct_windows
    assert mr is None
    assert -20 < ct.low < 30 and 190 < ct.high < 240


@pytest.mark.parametrize(
    ("sides", "mirror"),
    [
        ([[0.25], [0.75]], True),  # a lesion
        ([[0.25], [0.3]], False),  # a left organ
        ([[0.25]], False),
        ([[0.25, 0.75], [0.3, 0.7]], False),  # a left and a right organ
        ([[0.1, 0.4], [0.6, 0.9]], False),  # the same pair, off centre
    ],
)
def test_mirrors_only_if_the_labels_allow(tmp_path, sides, mirror):
    cases = [as_case(str(n), *scene(n, centres=[(x, 0.5, 0.5) for x in xs])) for n, xs in enumerate(sides)]
    assert plan_for(job_in(tmp_path, cases)).augmentation.mirror is mirror


@pytest.mark.parametrize(
    ("radii", "twin", "shift", "mirror"),
    [
        ((3, 5), False, 0, True),
        ((4, 4), False, 0, False),
        ((3, 5), True, 0, False),
        ((3, 5), True, 12, False),
    ],
    ids=["lesions", "an organ of one size", "a left organ with its twin", "the same, off centre"],
)
def test_structures_on_one_side_are_mirrored_only_if_they_are_lesions(tmp_path, radii, twin, shift, mirror):
    x, y, z = np.indices((64, 32, 32)) - np.array([31.5 - shift, 15.5, 15.5])[:, None, None, None]
    body = 100 + np.random.default_rng(0).normal(0, 5, x.shape)
    cases = []
    for number, radius in enumerate(radii):
        left, right = ((x - side) ** 2 + y**2 + z**2 < radius**2 for side in (-9, 9))
        image = ((x / 18) ** 2 + (y / 14) ** 2 + (z / 14) ** 2 < 1) * (body + 60 * (left | right & twin))
        cases.append(as_case(str(number), image[None], left.astype(np.int16)))
    assert plan_for(job_in(tmp_path, cases)).augmentation.mirror is mirror


@pytest.mark.parametrize(("steps", "cautious"), [(150, False), (2000, True)])
def test_strokes_get_cautious_pseudo_labels_unless_the_run_is_brief(tmp_path, steps, cautious):
    image, strokes = scene(0)
    strokes[::2] = -1
    plan = plan_for(job_in(tmp_path, [as_case("a", image, strokes)], steps=steps))
    assert plan.pseudo_labels.cautious is cautious


def test_single_pieces_are_judged_by_complete_annotations_only(tmp_path):
    image, whole = scene(0)
    twice, partial = whole.copy(), whole.copy()
    twice[:3, :3, :3], partial[0] = 2, -1
    plan = plan_for(job_in(tmp_path, [as_case("a", image, whole), as_case("b", image, twice)]))
    assert plan.single_piece_classes == (1,) and not plan.pseudo_labels.cautious
    assert plan_for(job_in(tmp_path, [as_case("a", image, whole)])).pseudo_labels.cautious
    assert plan_for(job_in(tmp_path, [as_case("c", image, partial)])).single_piece_classes == ()


def test_paper_recipe_has_the_published_sizes(tmp_path):
    deep = job_in(tmp_path, cohort(), recipe="paper")
    plan = plan_for(deep)
    assert (deep.request.steps, plan.patch, plan.batch, plan.unlabelled_batch) == (
        30_000,
        (112, 112, 80),
        4,
        2,
    )
    flat = plan_for(job_in(tmp_path, cohort(spacing=(1, 1, 8)), recipe="paper"))
    assert (flat.preparation.slice_shape, flat.batch, flat.unlabelled_batch) == ((256, 256), 24, 12)


def test_every_patch_fits_its_network(tmp_path):
    random = np.random.default_rng(0)
    for number in range(25):
        shape, spacing = tuple(random.integers(5, 70, 3)), tuple(random.choice([0.01, 0.5, 1, 2, 5], 3))
        job = job_in(
            tmp_path / str(number), cohort(1, 0, spacing, shape=shape), minutes=10 ** random.uniform(-1, 2)
        )
        plan = plan_for(job)
        unit = np.prod(plan.network.strides, axis=0)
        assert not (plan.patch % unit).any() and not (plan.window % unit).any()
        assert min(plan.patch // unit) >= 3


def test_small_structures_far_apart_cost_context_not_detail(tmp_path):
    labels = np.zeros((160, 160, 160), np.int16)
    labels[10:26, 10:26, 10:26], labels[130:146, 130:146, 130:146] = 1, 2
    plan = plan_for(job_in(tmp_path, [as_case("a", labels[None], labels)]))
    assert 1.5 < plan.preparation.spacing[0] <= 2
    assert 40 <= plan.patch[0] * plan.preparation.spacing[0] < 120


def test_a_cached_fingerprint_with_other_fields_is_measured_again(tmp_path):
    job = job_in(tmp_path, [as_case("a", *scene(0))], steps=10)
    (case,) = job.cases
    earlier = job.cache_dir / "fingerprints" / f"{cache_name(case.key, case.labels.key)}.json"
    earlier.parent.mkdir(parents=True)
    earlier.write_text('{"complete": true, "has_background": true}')
    assert plan_for(job).constant_classes == (1, 2)
