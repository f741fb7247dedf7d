"""Checks the layout of the sources, and prints a line for each breach.

python3 scripts/structure.py [SOURCE_FOLDER]
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

LAYERS = ["base", "cel", "model", "engine", "plan", "wording", "codec", "io", "kube", "control", "render", "cli"]

# Plugins are the inside of the engine, not a capability beside it: they read its state, and it calls them. So within
# engine/ their files count as its own. Other layers still see only the public header.
PART_OF_ITS_LAYER = PurePosixPath("engine/plugins")

COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"]+\.h)"', re.MULTILINE)
PRINTING = re.compile(r"\b(v?[fd]?printf|f?puts|putchar|perror|stdout|stderr|STDOUT_FILENO|STDERR_FILENO)\b")
FLAG = re.compile(r"(?<!-)--[a-z][-a-z0-9]*")


@dataclass(frozen=True)
class Source:
    path: PurePosixPath  # as an #include names it
    text: str

    @property
    def layer(self) -> str:
        return self.path.parts[0]

    def place(self, offset: int) -> str:
        line = self.text.count("\n", 0, offset) + 1
        return f"{self.path}:{line}"

    def includes(self) -> list[tuple[str, PurePosixPath]]:
        return [(self.place(found.start()), PurePosixPath(found[1])) for found in INCLUDE.finditer(self.text)]

    def strings(self) -> list[re.Match[str]]:
        return [found for found in COMMENT_OR_LITERAL.finditer(self.text) if found[0].startswith('"')]

    def code(self) -> str:
        """The text with blanks for its comments and literals."""
        return COMMENT_OR_LITERAL.sub(lambda found: " " * len(found[0]), self.text)


class Tree:
    def __init__(self, root: Path) -> None:
        paths = sorted(path for path in root.rglob("*") if path.suffix in (".c", ".cc", ".h"))
        self.root = root
        self.sources = [Source(PurePosixPath(path.relative_to(root)), path.read_text()) for path in paths]
        self.headers = [source.path for source in self.sources if source.path.suffix == ".h"]
        self.includes = [(source, *include) for source in self.sources for include in source.includes()]


def layers_go_one_way(tree: Tree) -> Iterator[str]:
    for layer in sorted({source.layer for source in tree.sources} - set(LAYERS)):
        yield f"{layer}: is not a layer"
    for source, place, header in tree.includes:
        if header not in tree.headers:
            yield f"{place}: {header} is not the path of a header from the top of the sources"
        elif source.layer in LAYERS and header.parts[0] in LAYERS[LAYERS.index(source.layer) + 1 :]:
            yield f"{place}: {header} is in a later layer"


def subfolders_have_one_public_header(tree: Tree) -> Iterator[str]:
    for source, place, header in tree.includes:
        entered = [folder for folder in header.parents if len(folder.parts) > 1 and folder not in source.path.parents]
        if source.layer == header.parts[0] and PART_OF_ITS_LAYER in entered:
            entered.remove(PART_OF_ITS_LAYER)
        if entered and header in tree.headers and header != (public := entered[-1] / f"{entered[-1].name}.h"):
            yield f"{place}: {header} is private; include {public}"


def no_header_of_parts(tree: Tree) -> Iterator[str]:
    for header in tree.headers:
        if header.name.endswith("parts.h"):
            yield f"{header}: give each file a header of its own"


def circles(tree: Tree, group_of: Callable[[PurePosixPath], str]) -> Iterator[list[str]]:
    """Each circle is cut once it is found, so that the next can show."""
    uses: dict[str, list[str]] = {}
    for user, used in sorted({(group_of(source.path), group_of(header)) for source, _, header in tree.includes}):
        if user != used:
            uses.setdefault(user, []).append(used)
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
            uses[circle[0]].remove(circle[1])
            yield circle


def module_of(path: PurePosixPath) -> str:
    return str(path.with_suffix(""))


def subfolder_or_module_of(path: PurePosixPath) -> str:
    folder = PurePosixPath(*path.parts[:2])
    return module_of(path) if folder in (path, PART_OF_ITS_LAYER) else f"{folder}/"


def no_include_circles(tree: Tree) -> Iterator[str]:
    for circle in circles(tree, module_of):
        yield f"{circle[0]}: modules include each other: {' -> '.join(circle)}"
    for circle in circles(tree, subfolder_or_module_of):
        if any(name.endswith("/") for name in circle):
            yield f"{circle[0]}: a subfolder is in a circle: {' -> '.join(circle)}"


def compiler_errors(tree: Tree, headers: list[PurePosixPath]) -> list[str]:
    command = [os.environ.get("CC", "cc"), "-std=c17", "-D_GNU_SOURCE", "-Werror", "-fsyntax-only", "-I.", "-xc", "-"]
    text = "".join(f'#include "{header}"\n' for header in headers)
    result = subprocess.run(command, input=text, cwd=tree.root, capture_output=True, text=True, check=False)
    errors = [line.removeprefix("./") for line in result.stderr.splitlines() if "error: " in line]
    return (errors or [result.stderr]) if result.returncode else []


def headers_compile(tree: Tree) -> Iterator[str]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        alone = list(pool.map(lambda header: compiler_errors(tree, [header]), tree.headers))
    for header, errors in zip(tree.headers, alone, strict=True):
        if errors:
            yield f"{header}: does not compile alone: {errors[0]}"
    sound = [header for header, errors in zip(tree.headers, alone, strict=True) if not errors]
    for error in compiler_errors(tree, sound):
        yield f"{error} (with all headers together)"


def control_prints_nothing(tree: Tree) -> Iterator[str]:
    for source in tree.sources:
        if source.layer == "control":
            for found in PRINTING.finditer(source.code()):
                yield f"{source.place(found.start())}: control/ prints nothing, but this uses {found[0]}"


def planners_name_no_flag(tree: Tree) -> Iterator[str]:
    for source in tree.sources:
        if source.layer in ("engine", "plan"):
            for string in source.strings():
                for flag in FLAG.findall(string[0]):
                    yield f"{source.place(string.start())}: {source.layer}/ names no flag, but this says {flag}"


RULES = [
    layers_go_one_way,
    subfolders_have_one_public_header,
    no_header_of_parts,
    no_include_circles,
    headers_compile,
    control_prints_nothing,
    planners_name_no_flag,
]


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent / "src"
    tree = Tree(root)
    breaches = [breach for rule in RULES for breach in rule(tree)] if tree.sources else [f"{root}: has no sources"]
    for breach in breaches:
        print(breach)
    return 1 if breaches else 0


if __name__ == "__main__":
    sys.exit(main())
