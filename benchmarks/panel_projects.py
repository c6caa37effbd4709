"""Projects to time the panels on. Imports wait until they are needed, as opening a panel is timed too."""

import shutil

import numpy as np

LARGE = (512, 512, 300)
TABLE_CASES = 1000


def large_project(folder):
    """Noisy int16 .nii.gz scans of 100 MB, each with a mask and all of ETC-Net's layers."""
    from evidential_seg import Project
    from evidential_seg.project.predictions import MASK, Findings
    from evidential_seg.specs.methods import method_spec
    from evidential_seg.volumes.grid import Grid
    from evidential_seg.volumes.volume import Volume
    from evidential_seg.volumes.writing import write_volume
    from evidential_seg.workbench.synthetic import CLASSES, synthetic_case
    from scipy import ndimage

    if (folder / "done").exists():
        return folder / "project"
    shutil.rmtree(folder, ignore_errors=True)
    image, mask = (each.array for each in synthetic_case(1, (128, 128, 75)))
    rim = (ndimage.morphological_gradient(mask, 2) > 0) * np.uint8(150)
    image, mask, rim = (
        np.asfortranarray(np.kron(each, np.ones((4, 4, 4), each.dtype))) for each in (image, mask, rim)
    )
    image += np.random.default_rng(0).integers(-20, 20, LARGE[::-1], np.int16).T
    grid = Grid.from_affine(LARGE, np.diag([-0.7, -0.7, 1, 1]))
    write_volume(folder / "scans" / "large_0.nii.gz", Volume(image, grid))
    for number in range(1, 6):
        shutil.copy(folder / "scans" / "large_0.nii.gz", folder / "scans" / f"large_{number}.nii.gz")
    project, spec = Project.create(folder / "project", folder / "scans", classes=CLASSES), method_spec("etc")
    findings = Findings(
        model_id="none", method="etc", classes=project.classes.all(), estimated_dice=0, voxels={}
    )
    for case in project.cases.all():
        masks = dict.fromkeys([MASK, *(each.name for each in spec.branches)], mask)
        project.predictions.save(case, findings, masks, {each.name: rim for each in spec.maps})
        project.annotations.save(case, Volume(mask, case.grid), "complete", based_on=0)
    (folder / "done").touch()
    return project.root


def crowded_project(folder):
    from evidential_seg import Project
    from evidential_seg.project.predictions import MASK, Findings
    from evidential_seg.specs.methods import UNCERTAINTY
    from evidential_seg.volumes.writing import write_volume
    from evidential_seg.workbench.synthetic import CLASSES, synthetic_case

    if (folder / "done").exists():
        return folder / "project"
    shutil.rmtree(folder, ignore_errors=True)
    image, mask = synthetic_case(1, (16, 16, 8))
    for number in range(TABLE_CASES):
        write_volume(folder / "scans" / f"case{number:04d}.nii.gz", image, durable=False)
    project, random = (
        Project.create(folder / "project", folder / "scans", classes=CLASSES),
        np.random.default_rng(0),
    )
    for case in project.cases.all():
        findings = Findings(
            model_id="none",
            method="etc",
            classes=project.classes.all(),
            estimated_dice=random.random(),
            voxels={},
        )
        project.predictions.save(case, findings, {MASK: mask.array}, {UNCERTAINTY: mask.array})
    (folder / "done").touch()
    return project.root
