"""Runs every linter on the given files and folders, or on the whole checkout. See ./dev lint."""

import subprocess
import sys
from pathlib import Path

from scripts.layers import check_layers
from scripts.services.packages import Command, from_conda
from scripts.tidy import run_tidy
from scripts.type_names import check_type_names

EVERYTHING = ["src", "console", "tests", "bench", "scripts", "deploy", ".ci", "dev"]


def files_under(paths: list[str]) -> list[Path]:
    files: set[Path] = set()
    for path in (Path(name).resolve().relative_to(Path.cwd()) for name in paths):
        if not path.exists():
            sys.exit(f"There is no file or folder {path}.")
        files.update(path.rglob("*") if path.is_dir() else [path])
    return sorted(file for file in files if "node_modules" not in file.parts and file.is_file())


def is_shell_script(file: Path) -> bool:
    return file.suffix in ("", ".sh") and file.read_bytes().startswith(b"#!/usr/bin/env bash")


def run(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files]).returncode == 0


def run_on_console(command: str, files: list[Path]) -> bool:
    """Its linters take all of it, as its types do, if any of the files is in it."""
    if not any(file.is_relative_to("console") for file in files):
        return True
    return subprocess.run(f"node_modules/.bin/{command}".split(), cwd="console").returncode == 0


def check_deployment(files: list[Path]) -> bool:
    """The Helm chart and the Compose file, each by its own tool."""
    if not any(file.is_relative_to("deploy") for file in files):
        return True
    tools = from_conda("deploy-linters", "kubernetes-helm=4", "docker-compose=5")
    values = "--values=deploy/helm/example-values.yaml"
    commands: list[Command] = [
        [tools / "helm", "lint", "--strict", "--quiet", values, "deploy/helm"],
        [tools / "docker-compose", "-f=deploy/compose.yaml", "config", "-q", "--no-interpolate"],
    ]
    return all(subprocess.run(command).returncode == 0 for command in commands)


def has_none(problems: list[str]) -> bool:
    for problem in problems:
        print(problem, flush=True)
    return not problems


def main() -> None:
    files = files_under(sys.argv[1:] or EVERYTHING)
    cpp = [file for file in files if file.suffix in (".h", ".cpp")]
    python = [file for file in files if file.suffix == ".py"]
    passed = {
        "layers": has_none(check_layers(Path.cwd(), cpp)),
        "type names": has_none(check_type_names(Path("src"))),
        "clang-format": run(["clang-format", "--dry-run", "--Werror"], cpp),
        "shellcheck": run(["shellcheck"], [file for file in files if is_shell_script(file)]),
        "ruff format": run(["ruff", "format", "--check", "--quiet"], python),
        "ruff check": run(["ruff", "check", "--quiet"], python),
        "mypy": run(["mypy"], [file for file in python if not file.is_relative_to("tests")]),
        "prettier": run_on_console("prettier --check --log-level=warn .", files),
        "tsc": run_on_console("tsc", files),
        "eslint": run_on_console("eslint --max-warnings=0 .", files),
        "deploy": check_deployment(files),
        "clang-tidy": not cpp or run_tidy(cpp),
    }
    if failed := [name for name, ok in passed.items() if not ok]:
        sys.exit(f"Lint failed: {', '.join(failed)}.")
    print("Lint passed.")


if __name__ == "__main__":
    main()
