"""libwarpmill through ctypes. One engine serves many runs, so a GPU starts only once."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WARPMILL_BUILD", ROOT / "build")).resolve()
JOBS = ROOT / "tests" / "jobs"

STATUSES = (
    "OK EARGUMENT EINPUT EOUTPUT EIO EPIPE ENOMEM ECOMPILE EJOB ECRASH EDEVICE ESTOPPED".split()
)
RECEIVER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)
LOG = 1


class Failure(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


@dataclass
class Result:
    parts: dict  # Name to bytes, in order.
    counters: dict
    log: list
    spilled: int  # Unlike the other counters, this one depends on the budgets.

    @property
    def text(self):
        return b"".join(self.parts.values())


def encode(value):
    if isinstance(value, bool):
        value = str(value).lower()
    return value if isinstance(value, bytes) else os.fsencode(str(value))


class Engine:
    def __init__(self, **options):
        self.library = ctypes.CDLL(str(BUILD / "libwarpmill.so"))
        self.library.wm_last_error.restype = ctypes.c_char_p
        self.library.wm_run_counter.restype = ctypes.c_bool
        self.handle = self._create("wm_engine_create")
        self.jobs = {}
        self.log = []
        self.receiver = RECEIVER(lambda _, kind, text: kind == LOG and self.log.append(text))
        self.library.wm_engine_on_message(self.handle, self.receiver, None)
        self._set("wm_engine_set", self.handle, options)

    def close(self):
        for job in self.jobs.values():
            self.library.wm_job_destroy(job)
        self.library.wm_engine_destroy(self.handle)

    def run(self, job, inputs, output, defines=None, **options):
        """Runs into the new folder `output`. Options are flags, with _ for -."""
        if job not in self.jobs:
            self.jobs[job] = self._create("wm_job_create", self.handle, encode(job))
        run = self._create("wm_run_create", self.jobs[job])
        self.log = []
        try:
            self._set("wm_run_set", run, options)
            for name, value in (defines or {}).items():
                self._call("wm_run_define", run, encode(name), encode(value))
            for name in inputs:
                self._call("wm_run_add_input", run, encode(name))
            self._call("wm_run_execute", run, encode(output))
            parts = {part.name: part.read_bytes() for part in sorted(Path(output).glob("part-*"))}
            counters = self._counters(run)
            spilled = counters.pop("Spilled Records", 0)
            return Result(parts, counters, self.log, spilled)
        finally:
            self.library.wm_run_destroy(run)

    def _call(self, function, *args):
        status = getattr(self.library, function)(*args)
        if status:
            raise Failure(STATUSES[status], self.library.wm_last_error().decode(errors="replace"))

    def _create(self, function, *args):
        handle = ctypes.c_void_p()
        self._call(function, *args, ctypes.byref(handle))
        return handle

    def _set(self, function, handle, options):
        for name, value in options.items():
            self._call(function, handle, encode(name.replace("_", "-")), encode(value))

    def _counters(self, run):
        counters, index = {}, 0
        group, name, value = ctypes.c_char_p(), ctypes.c_char_p(), ctypes.c_int64()
        places = [ctypes.byref(place) for place in (group, name, value)]
        while self.library.wm_run_counter(run, ctypes.c_size_t(index), *places):
            counters[name.value.decode(errors="replace")] = value.value
            index += 1
        return counters
