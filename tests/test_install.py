"""The package as users get it, away from the checkout."""

import os
import shutil
import subprocess
import sys

from tests.world import ROOT


def test_a_wheel_runs_the_example(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "demo", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", source], check=True
    )
    assert {path.name.partition("-")[0] for path in (tmp_path / "site").iterdir()} == {"bin", "kgpop"}

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(
            [sys.executable, *arguments], env=environment, check=True, capture_output=True, text=True
        ).stdout

    assert run("-c", "import kgpop; print(kgpop.__file__)").startswith(str(tmp_path / "site"))
    run("site/bin/kgpop", "load", "graph", ROOT / "examples" / "graph.ttl")
    assert "5 triples written" in run(
        "site/bin/kgpop", "populate", "graph", ROOT / "examples" / "candidates.ttl", "--html", "page.html"
    )
