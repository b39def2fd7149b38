"""What one user's runs leave is closed to another. It takes root to act as two users."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from library import BUILD

from .support import PATIENCE, Outcome, write

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as two users")

OWNER, OTHER = 61001, 61002
# It fails on the last line, so that its checkpoint keeps runs.
JOB = """#include <warpmill/job.h>
WM_PAIRS(wm_bytes, wm_none);
static void emit_line(wm_task *task, wm_bytes line) {
    if (wm_starts_with(line, "last"))
        wm_fail(task, "stopped on purpose");
    wm_emit(task, line, WM_NONE);
}
WM_JOB(.map = emit_line, .sorted = true);
"""


def act(user, *command, **env):
    """Runs a command with a umask that hides nothing."""
    done = subprocess.run(
        command,
        user=user,
        group=user,
        extra_groups=[],
        umask=0,
        env={"PATH": os.environ["PATH"], "HOME": "/nonexistent", "TMPDIR": os.getcwd()} | env,
        capture_output=True,
        timeout=PATIENCE,
    )
    return Outcome(done.returncode, done.stdout, done.stderr.decode())


def run(user, *flags, **env):
    command = ["./warpmill", "run", "job.c", "in", "-", "--backend=cpu", "--threads=1"]
    return act(user, *command, "--split-size=1k", *flags, **env)


@pytest.fixture(scope="module")
def shared():
    """A folder like /tmp, in which the owner has left a cache and a checkpoint."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        os.chmod(".", 0o1777)
        write({"job.c": JOB, "in": "secret\n" * 1000 + "last\n"})
        for file in BUILD / "warpmill", *BUILD.glob("libwarpmill.so*"):
            shutil.copy(file, ".")
        for file in os.listdir():
            os.chmod(file, 0o755)
        run(OWNER, "--checkpoint=saved").failed("stopped on purpose")
        yield


@pytest.mark.parametrize("folder", ["saved", f"warpmill-cache-{OWNER}"])
def test_files_are_private(shared, folder):
    paths = [Path(folder), *Path(folder).rglob("*")]
    assert len(paths) >= 3
    for path in paths:
        assert path.stat().st_uid == OWNER and path.stat().st_mode & 0o077 == 0, path
    file = next(path for path in paths if path.is_file())
    act(OWNER, "cat", file).succeeded()
    act(OTHER, "cat", file).failed("Permission denied")
    assert act(OTHER, "ls", folder).status != 0


def test_another_users_cache_is_refused(shared):
    run(OTHER, WARPMILL_CACHE=f"warpmill-cache-{OWNER}").failed("cache", "Permission denied")
    act(OTHER, "mkdir", "offered").succeeded()
    run(OWNER, WARPMILL_CACHE="offered").failed("only you can write to")
    assert not os.listdir("offered")


@pytest.mark.parametrize("user, mode", [(OTHER, "777"), (OTHER, "755"), (OWNER, "770")])
def test_checkpoint_that_another_could_write_is_refused(shared, user, mode):
    folder = f"open-{mode}"
    act(user, "mkdir", "-m", mode, folder).succeeded()
    run(OWNER, f"--checkpoint={folder}").failed(folder, "only you can write to")
    assert not os.listdir(folder)


def test_checkpoint_that_another_could_replace_is_refused(shared):
    act(OWNER, "mkdir", "-m", "777", "common").succeeded()
    run(OWNER, "--checkpoint=common/saved").failed("any user could replace it")
