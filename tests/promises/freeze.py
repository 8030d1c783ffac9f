#!/usr/bin/env python3
"""Freezes the present headers and stored format as the next folder of tests/promises/frozen.

    tests/promises/freeze.py start
    tools/build --tests
    tests/promises/freeze.py finish

The new folder starts as a copy of the last, and takes over the files of tests/promises/next.
"""

import argparse
import hashlib
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NEXT = HERE / "next"
MADE_ANEW = ("include", "stored", "tour.txt", "SHA256SUMS")


def last_version() -> Path:
    return max((folder for folder in (HERE / "frozen").iterdir() if folder.is_dir()), key=lambda one: int(one.name))


def keys_in(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        yield from schema.get("properties", {})
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else []:
        yield from keys_in(part)


def require_every_key(path: Path) -> None:
    text, schema = path.read_text(), json.loads((ROOT / "schemas/config.schema.json").read_text())
    missing = sorted({key for key in keys_in(schema) if not re.search(rf"\b{re.escape(key)}:", text)})
    if missing:
        sys.exit(f"{path} lacks the keys {', '.join(missing)}; give each a use in {NEXT / path.name}")


def members_until_brace(parts: Iterator[str]) -> list[str]:
    """`parts` are braces and declarations. The names of a nested struct or union follow its closing brace."""
    members: list[str] = []
    for part in parts:
        if part == "}":
            break
        if part.endswith("{"):
            inner = members_until_brace(parts)
            members += [f"{name}.{member}" for name in re.findall(r"\w+", next(parts)) for member in inner]
        elif function := re.search(r"\(\*(\w+)\)", part):
            members.append(function[1])
        else:
            members += re.findall(r"(\w+)(?:\[\w+\])?\s*[,;]", part)
    return members


def layout_lines(header: Path) -> Iterator[str]:
    text = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    for enumeration in re.findall(r"\benum \{(.*?)\}", text, flags=re.S):
        yield from (f"CONSTANT({name})" for name in re.findall(r"(?:^|,)\s*(RH_\w+)", enumeration))
    for name in re.findall(r"#define (RH_\w+) \d+\s*\n", text):
        if name != "RH_ABI_REVISION":
            yield f"CONSTANT({name})"
    for name in re.findall(r"typedef \w+ (rh_\w+)\(", text):
        yield f"TYPE({name})"
    for struct in re.finditer(r"struct (rh_\w+) \{", text):
        members = members_until_brace(iter(re.findall(r"\}|[^{};\s][^{};]*[{;]", text[struct.end():])))
        # A struct that does not tell its size cannot grow.
        if "size" not in members:
            yield f"FIXED({struct[1]})"
        yield from (f"MEMBER({struct[1]}, {member})" for member in members)


def start() -> None:
    last = last_version()
    if not (last / "SHA256SUMS").exists():
        sys.exit(f"{last} is not finished; run `{sys.argv[0]} finish`")
    require_every_key((NEXT if (NEXT / "every_key.yaml").exists() else last) / "every_key.yaml")
    folder = last.with_name(str(int(last.name) + 1))
    shutil.copytree(last, folder, ignore=lambda parent, _: MADE_ANEW if Path(parent) == last else ())
    if NEXT.exists():
        shutil.copytree(NEXT, folder, dirs_exist_ok=True)
        shutil.rmtree(NEXT)
    shutil.copytree(ROOT / "runtime/include", folder / "include")
    lines = (folder / "members.inc").read_text().splitlines()
    lines += [line for header in sorted((folder / "include/rowhook").glob("*.h")) for line in layout_lines(header)]
    (folder / "members.inc").write_text("".join(f"{line}\n" for line in dict.fromkeys(lines)))
    print(f"made {folder}; build the tests, and run `{sys.argv[0]} finish`")


def require_every_table(folder: Path) -> None:
    documented = re.findall(r"^\| `(rowhook_\w+)` \|", (ROOT / "docs/guarantees.md").read_text(), flags=re.M)
    stored = "".join(path.read_text() for path in (folder / "stored").glob("postgres*.sql"))
    # A refresh removes its rows as it ends.
    missing = [name for name in documented if not re.search(
        rf"{'CREATE TABLE' if name == 'rowhook_refreshes' else 'INSERT INTO'} (public\.)?{name}\b", stored)]
    if missing or not documented:
        sys.exit(f"the stored targets have no rows in {', '.join(missing)}; add what writes them to "
                 f"{folder / 'states.yaml'} and stored_test.cpp, and delete {folder / 'stored'}")


def finish(build: Path) -> None:
    folder, tests = last_version(), build / "bin/test_promises"
    if (folder / "SHA256SUMS").exists():
        sys.exit(f"{folder} is frozen already; run `{sys.argv[0]} start` for the next")
    if subprocess.run([tests, "--no-skip", "-tc=freeze*"]).returncode != 0:
        sys.exit(f"mend the cause, and delete {folder / 'stored'} and {folder / 'tour.txt'} before the next try")
    require_every_table(folder)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    (folder / "SHA256SUMS").write_text("".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(folder)}\n" for path in files))
    if subprocess.run([tests]).returncode != 0:
        (folder / "SHA256SUMS").unlink()
        sys.exit("this build does not keep the promises that it would freeze")
    print(f"froze {folder}; check its tour.txt line by line before you commit it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["start", "finish"])
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", help="default: build/release")
    arguments = parser.parse_args()
    if arguments.step == "start":
        start()
    else:
        finish(arguments.build.resolve())


if __name__ == "__main__":
    main()
