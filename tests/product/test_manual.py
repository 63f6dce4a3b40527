"""Runs every code block of the README and the manual, a page at a time, in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(
    r"^(?:<!-- needs: (?P<needs>[\w ]+) -->\n+)?```(?P<info>[^\n]*)\n(?P<body>.*?)^```$", re.M | re.S
)
# Blocks that need ROS or a checkout are run by the launch tests and by `make test` itself.
NEEDS = {"hardware", "docker", "ros", "checkout", "display"}


@dataclass
class Block:
    language: str
    file: str | None
    body: str


def blocks(page):
    for found in FENCE.finditer(page.read_text()):
        assert found["needs"] in {None, *NEEDS}
        title = re.search(r'title="([^"]+)"', found["info"])
        if not found["needs"]:
            yield Block(found["info"].partition(" ")[0], title and title[1], found["body"])


def checking_exit_codes(script):
    """A command that ends in '# exit N' must exit with N; any other, with 0."""
    return re.sub(r"(?m)^(.*?)\s+# exit (\d+).*$", r'\1 && code=0 || code=$?; [ "$code" = \2 ]', script)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_block_runs(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    python = ""
    for block in blocks(page):
        if block.file:
            (tmp_path / block.file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / block.file).write_text(block.body)
            continue
        if block.language == "text":
            continue
        assert block.language in ("sh", "python"), (
            f"give this block a title, or mark it as text:\n{block.body}"
        )
        if block.language == "python":
            python += block.body  # a block may use the names of earlier ones
            command = [sys.executable, "-c", python]
        else:
            command = ["bash", "-euo", "pipefail", "-c", checking_exit_codes(block.body)]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"{block.body}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_link_leads_somewhere(page):
    prose = FENCE.sub("", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", target.read_text())
            assert anchor in [re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in headings], (
                path
            )


def test_the_reference_is_up_to_date(tmp_path):
    shutil.copy(ROOT / "docs/reference.py", tmp_path)
    subprocess.run([sys.executable, tmp_path / "reference.py"], check=True)
    written = {path.name: path.read_text() for path in (tmp_path / "reference").iterdir()}
    kept = {path.name: path.read_text() for path in (ROOT / "docs/reference").iterdir()}
    assert written == kept, "run: make reference"
