"""A wheel, as an ordinary user has it. WARPMILL_TEST_WHEEL names a virtual environment with it."""

import os
import re
import tempfile
from pathlib import Path

import pytest
from command.support import output_of
from command.test_packages import NOBODY
from library import ROOT


@pytest.fixture(scope="module")
def installed():
    if not os.environ.get("WARPMILL_TEST_WHEEL"):
        pytest.skip("WARPMILL_TEST_WHEEL names no folder from scripts/install-wheel")
    programs = Path(os.environ["WARPMILL_TEST_WHEEL"], "bin")
    with tempfile.TemporaryDirectory() as home:
        if NOBODY:
            os.chown(home, NOBODY["user"], NOBODY["group"])
        environment = {"HOME": home, "TMPDIR": home, "PATH": f"{programs}:/usr/bin:/bin"}
        yield lambda *command, **more: output_of(
            *command, cwd=home, env=environment, **NOBODY, **more
        )


def test_the_command_and_the_package_run_a_users_job(installed):
    installed("warpmill", "new", "job.c")
    assert installed("warpmill", "run", "job.c", "-", "-", input="b a b\n") == "a\t1\nb\t2\n"
    script = "import warpmill; print(bytes(warpmill.run('job.c', b'c c').data))"
    assert installed("python", "-c", script) == "b'c\\t2\\n'\n"


def test_the_extra_brings_nvrtc(installed):
    script = """import warpmill._library as library, ctypes
engine, job = ctypes.c_void_p(), ctypes.c_void_p()
library.function("engine_create")(ctypes.byref(engine))
library.function("job_create")(engine, b"sort", ctypes.byref(job))
library.check(library.load().wm_job_compile(job, b"sm_90"))
print(open("/proc/self/maps").read())"""
    loaded = installed("python", "-c", script)
    assert all(f"site-packages/nvidia/cu13/lib/libnvrtc{end}" in loaded for end in (".so", "-bui"))


def test_the_manuals_programs_run(installed):
    programs = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(programs) >= 3
    for program in programs:
        assert installed("python", "-c", program).splitlines() == re.findall(
            r"^print.*  # (.*)", program, re.M
        )


def test_it_brings_its_libraries(installed):
    script = "import warpmill._library as own; print(own.NATIVE)"
    needed = installed("ldd", installed("python", "-c", script).strip() + "/bin/warpmill")
    outside = set(re.findall(r"(lib[\w+-]+)\S* => /(?:usr/)?lib", needed))
    assert outside <= {"libc", "libm", "libz", "libexpat", "libgcc_s", "libstdc++"}


@pytest.mark.parametrize("job", ["wordcount", "words"])
def test_it_needs_no_compiler_of_the_systems(installed, job):
    bare = "env", f"PATH={os.environ['WARPMILL_TEST_WHEEL']}/bin"
    assert installed(*bare, "warpmill", "run", job, "-", "-", input="b a b\n") == "a\t1\nb\t2\n"
    installed(*bare, "warpmill", "compile", "redact", "sm_90")
