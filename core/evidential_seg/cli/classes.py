"""The commands that list and change classes and regions."""

from typing import Annotated

import typer

import evidential_seg
from evidential_seg.cli.options import AsJson, ProjectPath, class_names, items, pairs, unions
from evidential_seg.cli.output import say_json, say_table


def classes(
    path: ProjectPath,
    add: Annotated[str | None, typer.Option(metavar="3=NAME,...", help="Add classes.")] = None,
    rename: Annotated[str | None, typer.Option(metavar="CLASS=NAME,...", help="Rename classes.")] = None,
    colour: Annotated[str | None, typer.Option(metavar="CLASS=#RRGGBB,...", help="Recolour classes.")] = None,
    keep_all_pieces: Annotated[
        str, typer.Option(metavar="CLASS,...", help="Never cut to the largest piece.")
    ] = "",
    auto_pieces: Annotated[str, typer.Option(metavar="CLASS,...", help="Undo --keep-all-pieces.")] = "",
    as_json: AsJson = False,
) -> None:
    """List or change the classes. CLASS is a value or a name."""
    table = evidential_seg.Project.open(path).classes
    names = pairs("rename", rename, "1=liver") if rename else {}
    colours = pairs("colour", colour, "1=#e69f00") if colour else {}
    for value, name in class_names("add", add).items():
        table.add(name, value)
    for key, name in names.items():
        table.rename(key, name)
    for key, code in colours.items():
        table.recolour(key, code)
    for key in items(keep_all_pieces):
        table.keep_all_pieces(key)
    for key in items(auto_pieces):
        table.keep_all_pieces(key, keep=False)
    if as_json:
        say_json(table.all())
        return
    rows = ((c.value, c.name, c.colour, "all" if c.keep_all_pieces else "auto") for c in table.all())
    say_table(("value", "name", "colour", "pieces"), rows)


def regions(
    path: ProjectPath,
    add: Annotated[
        str | None, typer.Option(metavar="WT=1+2+4,...", help="Define regions, by class value or name.")
    ] = None,
    remove: Annotated[str, typer.Option(metavar="NAME,...", help="Remove regions.")] = "",
    as_json: AsJson = False,
) -> None:
    """List or change the regions: unions of classes that are scored and measured."""
    project = evidential_seg.Project.open(path)
    for name, parts in ({} if add is None else unions("add", add)).items():
        project.regions.define(name, parts)
    for name in items(remove):
        project.regions.remove(name)
    table = project.regions.all()
    if as_json:
        say_json(table)
        return
    names = {label.value: label.name for label in project.classes.all()}
    rows = ((name, " + ".join(names[value] for value in values)) for name, values in table.items())
    say_table(("region", "classes"), rows)
