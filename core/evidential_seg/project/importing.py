"""Adding folders of scans and masks to a project."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from evidential_seg.project.annotations import Origin, Status
from evidential_seg.project.cases import Case
from evidential_seg.project.intake import inspect_cases
from evidential_seg.project.store import Store
from evidential_seg.specs.base import Spec
from evidential_seg.specs.classes import UNKNOWN
from evidential_seg.specs.errors import UserError
from evidential_seg.specs.events import Notice
from evidential_seg.specs.problems import Problem, noting_failure
from evidential_seg.specs.records import digest_of
from evidential_seg.specs.tracking import Track
from evidential_seg.volumes.discovery import Found, FoundCase
from evidential_seg.volumes.labels import check_values
from evidential_seg.volumes.layout.pairing import names_structures
from evidential_seg.volumes.masks import Mask, read_mask
from evidential_seg.volumes.source import Source
from evidential_seg.volumes.volume import Volume


class Pair(Spec):
    """The files that were taken for a case."""

    case: str
    scans: tuple[Source, ...]
    masks: tuple[Source, ...]


class Added(Spec):
    """What one `add` changed. Files that the project already had are in none of these."""

    cases: tuple[str, ...] = ()
    masks: dict[str, Path]
    """The file that each case's mask came from."""
    pairing: tuple[Pair, ...] = ()
    notices: tuple[Notice, ...] = ()
    problems: tuple[Problem, ...] = ()


@dataclass
class Importer:
    """One pass over what discovery found. A bad file becomes a problem and stops no other."""

    store: Store
    unknown_value: int | None
    track: Track
    _masks: dict[str, tuple[Source, ...]] = field(default_factory=dict)
    _notices: list[Notice] = field(default_factory=list)
    _problems: list[Problem] = field(default_factory=list)

    def run(self, found: Found, classes: Mapping[int, str]) -> Added:
        if self.unknown_value in (*classes, *self.store.classes.values()):
            raise UserError(
                f"{self.unknown_value} cannot mean both a class and 'not annotated'.",
                "Check the unknown value against the classes.",
            )
        self._notices += [Notice(text=text) for text in found.notices]
        self._problems += found.problems
        self._name_classes(classes)
        added = self._add_cases(found.cases)
        self._notices += self.store.validation.settle()
        bad = {problem.case for problem in self._problems}
        masked = [each for each in found.cases if each.mask and (not each.channels or each.name not in bad)]
        if not self.store.classes.all():
            self._learn_classes(masked, found.class_names)
        for each in self.track(masked, "Importing masks"):
            with noting_failure(each.name, self._problems):
                self._import_mask(self.store.cases.get(each.name), each.mask)
        self._remember_problems(found.cases)
        return Added(
            cases=added,
            masks={name: sources[0].path for name, sources in self._masks.items()},
            pairing=tuple(map(self._pair, dict.fromkeys([*added, *self._masks]))),
            notices=tuple(self._notices),
            problems=tuple(self._problems),
        )

    def _pair(self, name: str) -> Pair:
        scans = tuple(self.store.cases.get(name).channels.values())
        return Pair(case=name, scans=scans, masks=self._masks.get(name, ()))

    def _name_classes(self, names: Mapping[int, str]) -> None:
        for value, name in names.items():
            if value in self.store.classes.values():
                self.store.classes.rename(value, name)
            else:
                self.store.classes.add(name, value)

    def _add_cases(self, found: Sequence[FoundCase]) -> tuple[str, ...]:
        cases, problems = inspect_cases(found, self.store.cases.channels(), self.track)
        self._problems += problems
        added = []
        with self.store.cases.editing() as edit:
            for case in cases:
                known = edit.cases.get(case.name.casefold())
                if known is None:
                    added.append(case.name)
                    self._notices += [Notice(text=text, case=case.name) for text in case.notices]
                elif known.files() != case.files():
                    cause = f"The project already has a case of this name, from {known.reference}."
                    remedy = "Rename the new file or, if the scans have moved, use `evseg relink`."
                    self._problems.append(Problem(case=case.name, cause=cause, remedy=remedy))
                    continue
                edit.cases[case.name.casefold()] = case.model_copy(update={"name": (known or case).name})
        return tuple(added)

    def _learn_classes(self, masked: Sequence[FoundCase], stated: Mapping[int, str]) -> None:
        """Each mask covers the classes of all, so they must be known before the first is saved."""
        names = dict(stated)
        colours: dict[int, str] = {}
        holders: dict[int, list[tuple[FoundCase, int]]] = defaultdict(list)
        for each in self.track(masked, "Finding classes"):
            with suppress(UserError):  # It is reported when the mask is imported.
                known = {value: f"class_{value}" for value in holders} | names
                mask = read_mask(each.mask, self.store.cases.get(each.name).grid, known)
                names, colours = mask.names | names, mask.colours | colours
                values, counts = np.unique(mask.volume.array[mask.volume.array != 0], return_counts=True)
                for value, count in zip(values.tolist(), counts.tolist(), strict=True):
                    holders[value].append((each, count))
        for value in sorted({*holders, *names} - {0, self.unknown_value}):
            self.store.classes.add(names.get(value), value, colours.get(value))
            if len(holders[value]) == 1 and len(masked) > 2 and value not in names:
                each, count = holders[value][0]
                text = (
                    f"Only {each.mask[0]} holds the value {value} ({count:,} voxels). "
                    "It is taken as a class; if it is a slip, mend the mask and start again."
                )
                self._notices.append(Notice(case=each.name, text=text))

    def _import_mask(self, case: Case, sources: Sequence[Source]) -> None:
        annotations = self.store.annotations
        mask = read_mask(sources, case.grid, {label.value: label.name for label in self.store.classes.all()})
        values = self.store.classes.values()
        check_values(mask.volume.array, {*values, self.unknown_value or 0}, sources[0])
        files = digest_of(file for source in sources for file in source.files())
        origin = Origin(kind="imported", mask_digest=files)
        volume, history = self._with_unknown(mask), annotations.kept(case)
        status: Status = "complete" if self.unknown_value is None else "partial"
        last = next((each for each in reversed(history) if each.origin.kind == "imported"), None)
        # Adding a folder again must not bury the corrections that were made since.
        if (
            last is not None
            and (last.origin, last.status, last.image) == (origin, status, self.store.cases.digest(case))
            and np.array_equal(annotations.load(case, last.number).array, volume.array)
        ):
            return
        unnamed = self._unnamed_classes(mask, sources)
        based_on = history[-1].number if history else 0
        covers = [value for value in values if value not in unnamed]
        annotations.save(case, volume, status, based_on=based_on, origin=origin, covers=covers)
        self._masks[case.name] = tuple(sources)
        remarks = list(mask.notices)
        if unnamed:
            listed = ", ".join(unnamed.values())
            remarks.append(f"Its mask does not outline {listed}, which may lie in what it leaves unmarked.")
        if history:
            remarks.append("The imported mask follows an earlier annotation, which stays in its history.")
        if not (volume.array > 0).any():
            remarks.append("Its mask marks no structure.")
        self._notices += [Notice(text=text, case=case.name) for text in remarks]

    def _unnamed_classes(self, mask: Mask, sources: Sequence[Source]) -> dict[int, str]:
        """A structure without a file or segment of its own may just not have been drawn."""
        if not mask.names or not any(source.structure or names_structures(source) for source in sources):
            return {}
        return {
            label.value: label.name for label in self.store.classes.all() if label.value not in mask.names
        }

    def _with_unknown(self, mask: Mask) -> Volume:
        if self.unknown_value is None:
            return mask.volume
        array = mask.volume.array.astype(np.int32)
        array[array == self.unknown_value] = UNKNOWN
        return Volume(array, mask.volume.grid)

    def _remember_problems(self, seen: Sequence[FoundCase]) -> None:
        with self.store.cases.editing() as edit:
            for each in seen:
                edit.problems.pop(each.name.casefold(), None)
            edit.problems |= {problem.case.casefold(): problem for problem in self._problems}
