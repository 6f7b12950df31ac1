"""Installs groups of packages into $OGHAM_CACHE on first use, without root."""

import fcntl
import os
import shutil
import ssl
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

CACHE = Path(
    os.environ.get("OGHAM_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ogham"
)

OPENSSL = CACHE / "env/bin/openssl"  # The toolchain has it.

Command = Sequence[str | Path]


def run(command: Command, environment: Mapping[str, str] | None = None) -> str:
    """Runs a command that must succeed, and returns its output."""
    result = subprocess.run(
        command,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def installed(group: str, packages: Sequence[str], install: Callable[[Path], None]) -> Path:
    """The group's folder, which `install` fills unless it holds these very packages."""
    folder = CACHE / "services" / group
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp, wanted = folder / "packages.txt", "\n".join(packages)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {group} in {folder}.", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            install(folder)
            stamp.write_text(wanted)
    return folder


def from_conda(group: str, *packages: str) -> Path:
    """The folder of the programs in these packages from conda-forge."""

    def install(folder: Path) -> None:
        clients = ["micromamba", "mamba", "conda", str(CACHE / "bin/micromamba")]
        client = next(filter(shutil.which, clients), clients[0])
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(
            [client, "create", "--yes", "--quiet", "--prefix", folder, *channel, *packages],
            {"MAMBA_ROOT_PREFIX": os.environ.get("MAMBA_ROOT_PREFIX", str(CACHE / "mamba"))},
        )

    return installed(group, packages, install) / "bin"


def from_debian(group: str, *packages: str) -> Path:
    """A root folder with these Debian packages, and whatever they need that the system lacks."""

    def install(folder: Path) -> None:
        lists, archives = folder / "apt/lists", folder / "apt/archives"
        for part in (lists, archives):
            (part / "partial").mkdir(parents=True)
        apt = ["apt-get", "--quiet", "--yes", "-o", "Debug::NoLocking=true"]
        apt += ["-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache={archives.parent}"]
        run([*apt, "update"])
        only_fetch = ["--download-only", "--reinstall", "--no-install-recommends"]
        run([*apt, "install", *only_fetch, *packages])
        for archive in archives.glob("*.deb"):
            run(["dpkg", "--extract", archive, folder])
        shutil.rmtree(folder / "apt")

    return installed(group, packages, install)


def java_program(name: str) -> Path:
    """`java` or `mvn`: the system's if it has both, and otherwise conda-forge's."""
    if shutil.which("java") and shutil.which("mvn"):
        return Path(str(shutil.which(name)))
    return from_conda("java", "openjdk=17", "maven=3.9") / name


def from_maven(group: str, *artifacts: str) -> Path:
    """A folder with these jars, each like "group:artifact:version", and those they depend on."""

    def install(folder: Path) -> None:
        folder.mkdir()
        (folder / "pom.xml").write_text(project_depending_on(artifacts))
        maven: list[str | Path] = [java_program("mvn"), "--batch-mode", "--quiet"]
        maven += ["--file", folder / "pom.xml", f"-Dmaven.repo.local={CACHE / 'maven'}"]
        maven += ["-DincludeScope=runtime", f"-DoutputDirectory={folder}"]
        environment = {
            "JAVA_HOME": str(java_program("java").resolve().parents[1]),
            "MAVEN_OPTS": " ".join(["-XX:TieredStopAtLevel=1", *system_trust(folder)]),
        }
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        run([*maven, goal], environment)

    return installed(group, artifacts, install)


def project_depending_on(artifacts: Sequence[str]) -> str:
    coordinates = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>"
    dependencies = "".join(
        f"<dependency>{coordinates.format(*artifact.split(':'))}</dependency>"
        for artifact in artifacts
    )
    return (
        f"<project><modelVersion>4.0.0</modelVersion>{coordinates.format('ogham', 'service', 1)}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )


def system_trust(folder: Path) -> list[str]:
    """Flags that make Java trust the authorities that other programs do, a proxy's among them."""
    authorities, store = ssl.get_default_verify_paths().cafile, folder / "authorities.p12"
    export = ["pkcs12", "-export", "-nokeys", "-jdktrust", "anyExtendedKeyUsage"]
    run([OPENSSL, *export, "-in", str(authorities), "-out", store, "-passout", "pass:public"])
    return [f"-Djavax.net.ssl.trustStore={store}", "-Djavax.net.ssl.trustStorePassword=public"]
