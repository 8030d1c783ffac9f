"""Checks two rules of the layout, for tools/lint: the core names no driver, and no folder is crowded."""

import collections
import pathlib
import re
import sys

MOST_FILES_NAMING_A_DRIVER = 3
MOST_FILES_IN_A_FOLDER = 20

ROOT = pathlib.Path(__file__).resolve().parent.parent
LIST = ROOT / "runtime/drivers/list.cpp"
TEXT_OR_COMMENT = re.compile(r'''"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|//[^\n]*|/\*.*?\*/''', re.S)


def names_driver(path: pathlib.Path, kinds: set[str], folders: set[str]) -> bool:
    """In a name, an include, or a string that is a `type` or a URL scheme. Comments and messages do not count."""
    source = path.read_text()
    strings = [token[1:-1] for token in TEXT_OR_COMMENT.findall(source) if token[0] == '"']
    if any(text.startswith(f"{folder}/") for text in strings for folder in folders):
        return True
    # A format names the database that a capture tool read, which is no driver of ours.
    if path.is_relative_to(ROOT / "runtime/formats"):
        return False
    if any(text.rstrip(":/") in kinds for text in strings):
        return True
    # The word `file` alone says nothing.
    words = [r"file_?(driver|settings)\b" if kind == "file" else kind for kind in kinds]
    return re.search("|".join(words), TEXT_OR_COMMENT.sub("", source), re.I) is not None


def main() -> int:
    files = [path for top in ("runtime", "exits", "tests") for path in sorted((ROOT / top).rglob("*"))
             if path.suffix in (".c", ".h", ".cpp", ".hpp") and "frozen" not in path.parts]
    kinds = set(re.findall(r"DRIVER\(\w+Driver, (\w+?)(?:_source|_target)?_driver\)", LIST.read_text()))
    folders = {str(path.parent.relative_to(ROOT / "runtime")) for path in (ROOT / "runtime").glob("*/*/driver.cpp")}
    core = [path for path in files if path.is_relative_to(ROOT / "runtime")
            and path.relative_to(ROOT).parts[1] not in ("sources", "targets", "clients")]
    naming = [path for path in core if names_driver(path, kinds, folders)]

    problems = []
    if not kinds:
        problems.append(f"{LIST} lists no driver")
    if len(naming) > MOST_FILES_NAMING_A_DRIVER:
        problems.append("these name a kind of source or target; ask the driver's traits instead: "
                        + " ".join(str(path.relative_to(ROOT)) for path in naming))
    for folder, count in collections.Counter(path.parent for path in files).items():
        if count > MOST_FILES_IN_A_FOLDER:
            problems.append(f"{folder.relative_to(ROOT)} has {count} files; split it by job")
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
