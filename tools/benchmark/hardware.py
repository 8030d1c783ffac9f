"""Describes the machine, since no figure means much without it."""

import os
import platform
import re
from pathlib import Path

from .process import Build, run


def found(pattern: str, path: Path) -> str | None:
    match = re.search(pattern, path.read_text(), re.MULTILINE) if path.exists() else None
    return match.group(1) if match else None


def describe(build: Build, folder: Path) -> str:
    processor = found(r"^model name\s*: (.*)", Path("/proc/cpuinfo")) or platform.machine()
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = run(["df", "--output=fstype", folder]).split()[-1]
    build_type = found(r"^CMAKE_BUILD_TYPE:\w+=(.+)", build.folder / "CMakeCache.txt") or "unknown"
    return (f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB, {file_system}, "
            f"Linux {platform.release().split('-')[0]}; {build_type} build; "
            f"load {os.getloadavg()[0]:.1f} at the start")
