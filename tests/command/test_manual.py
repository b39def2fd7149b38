"""The tutorial's commands print what it says, and the README's chart has the current figures."""

import os
import re
import sys

import pytest
from library import BUILD, ROOT

from .support import output_of


def test_the_tutorial(tmp_path):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    steps = re.findall(
        r"^\$ (.*<<'END'\n(?s:.*?)^END\n|.*\n)((?:[^$].*\n)*)", "".join(blocks), re.M
    )
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    assert len(steps) > 10
    for command, printed in steps:
        assert output_of("bash", "-c", command, cwd=tmp_path, env=environment) == printed, command


def test_the_chart_is_current():
    assert output_of(sys.executable, ROOT / "bench/chart") == (ROOT / "docs/speed.svg").read_text()


def test_the_study(tmp_path):
    pytest.importorskip("matplotlib")
    page = (ROOT / "docs/study.md").read_text().replace("rows=40000000", "rows=4000000")
    for language, name in ("c", "in-turn.c"), ("python", "study.py"):
        code = re.search(f"```{language}\n(.*?)```", page, re.DOTALL)[1]
        (tmp_path / name).write_text(code.replace("256K", "32K"))
    environment = os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"}
    printed = output_of(sys.executable, "study.py", cwd=tmp_path, env=environment)
    shares = [int(share) for share in re.findall(r"(\d+)%", printed)]
    assert len(shares) == 8 and shares[3] < 35 and all(45 < share < 55 for share in shares[4:])
    assert "<svg" in (tmp_path / "study.svg").read_text()
