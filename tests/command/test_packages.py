"""The .deb, unpacked outside the checkout, with its man page and its completion."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from library import BUILD, ROOT

from .support import output_of

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@pytest.fixture(scope="module")
def prefix():
    if not shutil.which("dpkg-deb") or not (BUILD / "CPackConfig.cmake").exists():
        pytest.skip("needs dpkg-deb, and CMake's build folder")
    if "WARPMILL_EXACT_ALLOCATIONS" in os.environ:
        pytest.skip("a sanitized build is not packaged")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
        (package,) = Path(folder).glob("warpmill_*.deb")
        assert "g++" in output_of("dpkg-deb", "--field", package, "Depends")
        output_of("dpkg-deb", "--extract", package, Path(folder, "root"))
        yield Path(folder, "root", "usr")


def test_an_ordinary_user_runs_a_job_of_their_own(prefix):
    with tempfile.TemporaryDirectory() as home:
        if NOBODY:
            os.chown(home, NOBODY["user"], NOBODY["group"])
        options = {"cwd": home, "env": {"HOME": home, "PATH": "/usr/bin:/bin"}, **NOBODY}
        output_of(prefix / "bin/warpmill", "new", "job.c", **options)
        job = prefix / "bin/warpmill", "run", "job.c", "-", "-"
        assert output_of(*job, input="b a b\n", **options) == "a\t1\nb\t2\n"
    loaded = output_of("ldd", prefix / "bin/warpmill", env=options["env"])
    assert f"{prefix}/bin/../lib" in loaded and str(ROOT) not in loaded


def test_the_man_page_has_an_entry_for_every_option(prefix):
    page = (prefix / "share/man/man1/warpmill.1").read_text().replace("\\-", "-")
    options = re.findall(r'\{"(-[-\w]+)", [A-Z_]+, ', (ROOT / "src/cli/call.c").read_text())
    assert len(options) > 30
    assert set(re.findall(r"^\.TP\n\\fB(-[-\w]+)", page, re.MULTILINE)) == set(options)
    assert re.findall(r"^\.SH (.*)", page, re.MULTILINE)[:4] == [
        "NAME",
        "COMMANDS",
        "DESCRIPTION",
        "OPTIONS",
    ]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        (["st"], ["streaming"]),
        (["run", "word"], ["wordcount", "words", "words $(x).c"]),
        (["run", "job.c", "--tra"], ["--trailing-separator", "--trace", "--traffic"]),
        (["run", "job.c", "--backend", "c"], ["cpu", "cuda"]),
        (["run", "job.c", "in"], []),
    ],
)
def test_completion(prefix, tmp_path, typed, offered):
    (tmp_path / "words $(x).c").touch()
    script = 'source "$1"; COMP_CWORD=$2; _warpmill "${@:3}"; printf "%s\\n" "${COMPREPLY[@]}"'
    words = prefix / "bin/warpmill", typed[-1], ["warpmill", *typed][-2]
    source = prefix / "share/bash-completion/completions/warpmill"
    printed = output_of("bash", "-c", script, "bash", source, str(len(typed)), *words, cwd=tmp_path)
    assert list(filter(None, printed.splitlines())) == offered
