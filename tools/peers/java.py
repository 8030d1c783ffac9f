"""Fetches the Java programs, and makes their command lines."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from benchmark.process import Failure

HERE = Path(__file__).resolve().parent
CACHE = HERE.parents[1] / "build/peers"

# Halves the CPU time of a short run. The benchmark's rival does not get these.
FRUGAL = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx768m"]


def maven(name: str, pom: Path, *arguments: str) -> Path:
    """The folder that Maven fills, which the pom knows as `into`. Maven runs again only when the pom has changed."""
    folder = CACHE / f"{name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if folder.is_dir():
        return folder
    if not shutil.which("mvn"):
        raise Failure("Maven is not installed; run tools/install-packages peers")
    print(f"Maven is filling {folder}", file=sys.stderr)
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    done = subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", str(pom), f"-Dinto={partial}", *arguments],
                          capture_output=True, text=True, env={"MAVEN_OPTS": " ".join(FRUGAL), **os.environ})
    if done.returncode != 0:
        raise Failure(f"Maven could not fetch what {pom} lists:\n{done.stdout[:3000]}")
    return partial.rename(folder)


def jars(profile: str) -> Path:
    return maven(profile, HERE / "pom.xml", "--activate-profiles", profile, "dependency:copy-dependencies")


def jvm(folder: Path, options: list[str] = FRUGAL) -> list[str]:
    """No JMX port is opened, since none is asked for."""
    return ["java", *options, "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true", f"-Djava.io.tmpdir={folder}",
            "-Duser.timezone=UTC", "-Dfile.encoding=UTF-8"]


def java(folder: Path, profile: str = "sources", options: list[str] = FRUGAL) -> list[str]:
    """A command up to its main class, with the jars of a profile of pom.xml."""
    return [*jvm(folder, options), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.showDateTime=true", "-cp", f"{jars(profile)}/*"]


def write_properties(path: Path, settings: Mapping[str, object]) -> Path:
    path.write_text("".join(f"{key}={value}\n".replace("\\", "\\\\") for key, value in settings.items()))
    return path
