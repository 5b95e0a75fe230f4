"""The commands and code in the docs run, in order, for each page."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import kgpop
from kgpop.cli import main
from tests import servers
from tests.world import PREFIXES, ROOT, quads_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    found = re.findall(r"```(sh|console|python|turtle)\n(.*?)```", page.read_text(), re.DOTALL)
    return [(kind, code) for kind, code in found if not code.startswith("make ")]  # make runs these tests


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_page(page, file):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    with servers.oxigraph() as url:
        kgpop.Connection(url).open().insert(quads_of(Path("examples/graph.ttl").read_text()))
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "ENDPOINT": url}

        def shell(code):
            run = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", code],
                env=environment,
                text=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            assert run.returncode == 0, run.stdout
            return run.stdout

        for kind, code in blocks(page):
            if kind == "python":
                exec(code, names)
            elif kind == "turtle":
                candidates = file("block.nt", PREFIXES.replace("its:", "itsrdf:") + code)
                assert kgpop.populate("examples/graph.ttl", candidates, dry_run=True).accepted
            elif kind == "sh":
                shell(code)
            else:
                for command, output in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", code, re.MULTILINE):
                    assert shell(command) == output


def test_the_readme_shows_the_example_as_it_is():
    assert f"````text\n{(ROOT / 'examples/answer.txt').read_text()}````" in PAGES[0].read_text()


def test_every_option_is_documented():
    text = (ROOT / "docs" / "commands.md").read_text()
    options = {name for command in main.commands.values() for option in command.params for name in option.opts}
    assert {name for name in options if name.startswith("--")} == set(re.findall(r"--[a-z][a-z-]+", text))


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists()
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
