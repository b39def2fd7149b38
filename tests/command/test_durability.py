"""An output is on the disk before it counts, and is never more open than the one it replaces."""

import os
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from .support import WARPMILL, contents, joined, names, output_of, write
from .test_faults import OLD, REDUCE, fault, text, traced, wait_for_stop

STRANGER = 4242


@pytest.fixture(autouse=True)
def files(warpmill):
    write({"in": text(300)})
    before = os.umask(0o022)
    yield
    os.umask(before)


def old_output(mode=0o755):
    write({f"out/{name}": content for name, content in OLD.items()})
    os.chmod("out", mode)


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_the_order_of_syncs(warpmill):
    old_output()
    env = fault("fsync renameat2 unlinkat")
    warpmill.run(REDUCE, "in", "out", "--reducers=3", "--overwrite", env=env).succeeded()
    calls = traced()
    swap = calls.index(("renameat2", "out"))
    before = {Path(path).name for call, path in calls[:swap] if call == "fsync"}
    assert {"_SUCCESS", *(f"part-r-0000{n}" for n in range(3))} < before
    assert calls[swap - 1][0] == "fsync" and "staging" in Path(calls[swap - 1][1]).name
    removal = next(n for n, (call, _) in enumerate(calls) if n > swap and call == "unlinkat")
    assert ("fsync", os.getcwd()) in calls[swap:removal]


def test_no_sync(warpmill):
    warpmill.run(REDUCE, "in", "out", "--no-sync", env=fault("fsync fdatasync")).succeeded()
    assert traced() == []


# A copy of a loop device is what a power cut would leave of it.
POWER_CUT = """
truncate -s 32M disk && mkfs.ext4 -q disk && mkdir live after && mount -o loop disk live || exit 77
"$0" run --backend cpu sort old live/deep/out && "$0" run --backend cpu sort in live/deep/out \
    --overwrite && cp disk cut && mount -o loop cut after && cp -r after/deep/out out
"""


def test_a_power_cut_right_after_the_job(warpmill):
    write({"old": "old\n"})
    if os.geteuid() or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("needs the right to mount")
    done = subprocess.run(["unshare", "-m", "sh", "-c", POWER_CUT, WARPMILL], capture_output=True)
    if done.returncode == 77:
        pytest.skip("needs a loop device and mkfs.ext4")
    assert done.returncode == 0, done.stderr
    assert joined("out") == b"".join(sorted(Path("in").read_bytes().splitlines(keepends=True)))
    assert "_SUCCESS" in names("out")


@pytest.mark.parametrize("mode, of_parts", [(0o700, 0o600), (0o2750, 0o640), (0o755, 0o644)])
def test_an_overwrite_keeps_the_mode(warpmill, mode, of_parts):
    old_output(mode)
    warpmill.run("sort", "in", "out", "--overwrite", "--reducers=2").succeeded()
    assert mode_of("out") == mode
    assert {mode_of(f"out/{name}") for name in names("out")} == {of_parts}


def test_new_parts_are_as_closed_as_the_old(warpmill):
    old_output()
    os.chmod("out/part-r-00000", 0o600)
    warpmill.run("sort", "in", "out", "--overwrite").succeeded()
    assert (mode_of("out"), mode_of("out/part-r-00000")) == (0o755, 0o600)


def test_staged_parts_are_closed(warpmill):
    old_output(0o700)
    job = warpmill.start("sort", "in", "out", "--overwrite", env=fault("fsync", 1, "stop"))
    wait_for_stop(job)
    (staging,) = Path().glob(".*staging*")
    assert joined(staging) and not mode_of(staging) & 0o077
    job.send_signal(signal.SIGCONT)
    job.finish().succeeded()


def test_an_overwrite_keeps_the_owner_and_the_group(warpmill):
    if os.geteuid():
        pytest.skip("only root gives a folder away")
    old_output(0o750)
    os.chown("out", STRANGER, STRANGER)
    warpmill.run("sort", "in", "out", "--overwrite").succeeded()
    assert (os.stat("out").st_uid, os.stat("out").st_gid) == (STRANGER, STRANGER)
    assert os.stat("out/part-r-00000").st_gid == STRANGER


@pytest.mark.parametrize("holder", ["out", "."], ids=["its-own", "its-parent's"])
def test_an_overwrite_keeps_the_acl_and_gains_none(warpmill, holder):
    old_output(0o750)
    entries = f"u:{STRANGER}:rx,d:u:{STRANGER}:rx"
    if not shutil.which("setfacl") or subprocess.run(["setfacl", "-m", entries, holder]).returncode:
        pytest.skip("needs setfacl, and a file system with ACLs")
    before = output_of("getfacl", "out")
    warpmill.run("sort", "in", "out", "--overwrite").succeeded()
    assert output_of("getfacl", "out") == before
    assert (str(STRANGER) in output_of("getfacl", "out/part-r-00000")) == (holder == "out")


SAVES_AN_ARRAY = """#include <warpmill/array.h>
void wm_main(wm_flow *flow) {
    wm_array_save(wm_array_create(wm_flow_queue(flow), WM_INT8, WM_SHAPE(3), NULL), "saved");
    wm_step(flow, "sort", "input", "output");
}
"""


def test_a_saved_array_is_synced_and_keeps_the_mode(warpmill):
    write({"flow/main.c": SAVES_AN_ARRAY, "saved": "old"})
    os.chmod("saved", 0o640)
    warpmill.run("flow", "in", "-", env=fault("fsync rename")).succeeded()
    calls = traced()
    at = calls.index(("rename", os.path.realpath("saved")))
    assert [call for call, _ in calls[at - 1 : at + 2]] == ["fsync", "rename", "fsync"]
    assert (Path("saved").read_bytes(), mode_of("saved")) == (bytes(3), 0o640)


ACCOUNTS = {
    "--traffic": "from,to,bytes\nhere,there,5\n",
    "--report": "<!DOCTYPE html>\n<html lang=en><title>Mine</title>",
    "--trace": '{"traceEvents":[{"name":"mine"}]}',
}


@pytest.mark.parametrize("option", ACCOUNTS)
def test_an_account_replaces_only_its_own_kind(warpmill, option):
    def run(source, account):
        return warpmill.run("wordcount", source, "-", "--devices=0,0", option, account)

    write({"mine": ACCOUNTS[option]})
    run("in", "own").succeeded()
    os.chmod("own", 0o600)
    run("in", "own").succeeded()
    assert mode_of("own") == 0o600
    os.link("own", "alias")
    before = contents()
    run("in", "mine").failed("would replace mine", status=2)
    run("own", "own").failed("is an input", status=2)
    run("alias", "own").failed("is an input", status=2)
    run(".", "own").failed("is an input", status=2)
    assert contents() == before
