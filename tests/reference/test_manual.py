"""The manual's commands work, and its links lead somewhere. CONTRIBUTING.md says which code blocks are run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])

# `cargo run` is the program under test. CI itself builds and tests, and test_packages.py installs.
CARGO = """
cargo() {
    case $1 in
    run) while [[ $1 != -- ]]; do shift; done; shift; epistream "$@" ;;
    build | test | install) ;;
    *) return 1 ;;
    esac
}
"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def pages_with(*languages):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, *languages)], ids=lambda p: p.name)


@pages_with("sh", "python")
def test_commands_run(page, binary, reference, tmp_path):
    # The first analysis has its reader download these.
    for ending in ["bed", "bim", "fam"]:
        shutil.copyfile(reference / f"data/mice/mouse_hs1940.{ending}", tmp_path / f"mice.{ending}")
    for folder in ["data", "pipelines"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = os.pathsep.join([str(binary.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, code in blocks(page, "sh", "python"):
        command = ["bash", "-ec", CARGO + code] if language == "sh" else [sys.executable, "-c", code]
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"


@pages_with("bash")
def test_illustrations_use_options_that_exist(page, epistream):
    for _, code in blocks(page, "bash"):
        for stage, rest in re.findall(r"\bepistream ([a-z]+)\b([^#|;&\n]*)", re.sub(r"\\\n|#.*", " ", code)):
            known = re.findall(r"--[\w-]+", epistream(stage, "--help").stdout)
            assert set(re.findall(r"(?<=\s)--[\w-]+", rest)) <= set(known), f"epistream {stage}{rest}"


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#\s]+)(?:#[^)]*)?\)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
