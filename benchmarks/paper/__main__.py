"""Reproduces a published table: python -m benchmarks.paper TABLE WORK_FOLDER --SET FOLDER_OR_PACK

The same command goes on after an interruption, and tables share their runs.
"""

import argparse
import sys
from pathlib import Path

from evidential_seg.specs.errors import UserError
from evidential_seg.specs.request import PAPER_STEPS

from benchmarks.packs import PackedScan, read_pack
from benchmarks.paper.protocols import PROTOCOLS, Protocol
from benchmarks.paper.runs import Study
from benchmarks.paper.tables import TABLES


def markdown(numeral: str, name: str, study: Study) -> str:
    """The heading owns up to each way in which the study falls short of the paper's."""
    protocol, table = study.protocol, TABLES[numeral]
    cases = (study.count("labelled"), study.count("labelled", "unlabelled"), study.count("scored"))
    published = (protocol.labelled, protocol.cases[0], protocol.cases[2])
    notes = [f"Last weights, seed {study.seed}, {cases[2]} test cases. Distances are in voxels."]
    if study.steps != PAPER_STEPS:
        notes.append(
            f"SHORTENED to {study.steps} steps of {PAPER_STEPS}."
            if study.steps < PAPER_STEPS
            else f"{study.steps} steps."
        )
    if cases != published:
        notes.append(f"NOT THE PAPER'S SPLIT: {cases} labelled, training and test cases, for {published}.")
    heading, *rows = table.parts[name](study)
    lines = ["| " + " | ".join(row) + " |" for row in (heading, ["---"] * len(heading), *rows)]
    return "\n".join([f"## {table.title}: {protocol.title}", "", " ".join(notes), "", *lines, ""])


def read_scans(protocol: Protocol, source: Path, folder: Path) -> list[PackedScan]:
    """Labelled ones first."""
    if source.suffix == ".npz" and not protocol.cut_to_target:
        return sorted(
            read_pack(source), key=lambda scan: ("labelled", "unlabelled", "scored").index(scan.role)
        )
    # Not at the top: a machine that trains from packs may have no scan readers.
    from benchmarks.paper.data import prepared_set

    return prepared_set(protocol, source, folder / "scans")


def claim(folder: Path, source: Path) -> None:
    """Runs on one copy of the data must never be shown as those of another."""
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "source.txt"
    if not record.exists():
        record.write_text(str(source), encoding="utf-8")
    if (earlier := record.read_text(encoding="utf-8")) != str(source):
        raise UserError(f"{folder} holds runs on {earlier}.", "Give another work folder.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("work", type=Path, help="keeps prepared scans, models, scores and tables")
    for name, protocol in PROTOCOLS.items():
        parser.add_argument(
            f"--{name}", dest=name, type=Path, metavar="PATH", help=f"the {protocol.title} data"
        )
    parser.add_argument("--steps", type=int, default=PAPER_STEPS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    wanted = TABLES[options.table].parts
    sources = {name: path.resolve() for name in wanted if (path := getattr(options, name))}
    if not sources or not all(path.exists() for path in sources.values()) or options.steps < 1:
        parser.error(
            f"give an existing --{' or --'.join(wanted)} for table {options.table}, and at least one step"
        )
    for name, source in sources.items():
        folder = options.work / name
        claim(folder, source)
        scans = read_scans(PROTOCOLS[name], source, folder)
        study = Study(PROTOCOLS[name], scans, folder, options.steps, options.seed, options.device)
        text = markdown(options.table, name, study)
        target = folder / f"table-{options.table}_{options.steps}-steps_seed-{options.seed}.md"
        target.write_text(text, encoding="utf-8")
        print(text)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
