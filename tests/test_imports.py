"""The layers of the package, as docs/architecture.md gives them."""

import ast
from pathlib import Path

import freshmt
from freshmt.engines import all_engines

LAYERS = "config text formats corpus engines translate evaluate update ops serve cli".split()  # noqa: SIM905
PACKAGE = Path(freshmt.__file__).parent


def nodes():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            yield file.relative_to(PACKAGE), node


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}".split(".") for alias in node.names]
    return [alias.name.split(".") for alias in node.names] if isinstance(node, ast.Import) else []


def test_imports_point_up_the_list():
    """The modules beside the folders come before them all."""
    rank = {name: number for number, name in enumerate([*LAYERS, "__main__.py"], 1)}
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    upward = [
        (str(file), ".".join(name))
        for file, node in nodes()
        for name in imported(node)
        if name[0] == "freshmt" and rank.get(name[1], 0) > rank.get(file.parts[0], 0)
    ]
    assert upward == []


def test_only_an_engines_own_folder_spells_its_name():
    """`freshmt nmt` is a command, too."""
    names = set(all_engines())
    files = {
        str(f) for f, node in nodes() if isinstance(node, ast.Constant) and node.value in names
    }
    assert files == {"engines/phrase/engine.py", "engines/neural/engine.py", "cli/main.py"}
