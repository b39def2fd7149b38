"""libwarpmill through ctypes. One engine serves many runs, so a GPU starts only once."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("WARPMILL_BUILD", ROOT / "build")).resolve()
JOBS = ROOT / "tests" / "jobs"
# Runs every job on so many ranks. Tests of what only holds for one rank then fail.
RANKS = int(os.environ.get("WARPMILL_TEST_RANKS", "0"))

STATUSES = (
    "OK EARGUMENT EINPUT EOUTPUT EIO EPIPE ENOMEM ECOMPILE EJOB ECRASH EDEVICE ESTOPPED".split()
)
RECEIVER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p)
REPORTER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_uint64, ctypes.c_uint64)
LOG = 1
AS_TEXT, AS_PAIRS = 0, 1
TIERS = "Runs on the device", "Runs on the host", "Runs on disk"
ROUTES = "Calls routed to the host", "Splits routed to the host"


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
    data: "Data" = None  # What was collected, in place of the parts.
    device: str = ""
    runs: tuple = ()  # How many each tier has held, if warpmill.test.tier is set.
    routed: tuple = ()  # The calls and the splits that the host took, if .routes is set.

    @property
    def text(self):
        return b"".join(self.parts.values())


def encode(value):
    if isinstance(value, bool):
        value = str(value).lower()
    return value if isinstance(value, bytes) else os.fsencode(str(value))


class Data:
    def __init__(self, engine, handle, borrowed=None):
        self.engine, self.handle, self.borrowed = engine, handle, borrowed
        engine.data.append(self)

    def __len__(self):
        return self.engine.library.wm_data_count(self.handle)

    def destroy(self):
        self.engine.data.remove(self)
        self.engine.library.wm_data_destroy(self.handle)

    def text(self):
        start, size = ctypes.c_void_p(), ctypes.c_size_t()
        self.engine.call("wm_data_get_bytes", self.handle, ctypes.byref(start), ctypes.byref(size))
        return ctypes.string_at(start, size.value)

    def values(self, kind, count=None):
        array = (kind * (len(self) if count is None else count))()
        self.engine.call("wm_data_get_values", self.handle, array, *shape_of(array))
        return list(array)


def shape_of(array):
    return ctypes.c_size_t(ctypes.sizeof(array._type_)), ctypes.c_uint64(len(array))


class Engine:
    def __init__(self, **options):
        self.library = ctypes.CDLL(str(BUILD / "libwarpmill.so"))
        self.library.wm_last_error.restype = ctypes.c_char_p
        self.library.wm_run_counter_at.restype = ctypes.c_bool
        self.handle = self._create("wm_engine_create")
        self.library.wm_data_count.restype = ctypes.c_uint64
        self.library.wm_run_device.restype = ctypes.c_char_p
        self.jobs = {}
        self.data = []
        self.log = []
        self.receiver = RECEIVER(lambda _, kind, text: kind == LOG and self.log.append(text))
        self.library.wm_engine_on_message(self.handle, self.receiver, None)
        self._set("wm_engine_set", self.handle, options)

    def close(self):
        self.destroy_data()
        for job in self.jobs.values():
            self.library.wm_job_destroy(job)
        self.library.wm_engine_destroy(self.handle)

    def destroy_data(self):
        while self.data:
            self.data[-1].destroy()

    def from_bytes(self, text, name="memory"):
        size = ctypes.c_size_t(len(text))
        return Data(
            self, self._create("wm_data_from_bytes", self.handle, encode(name), text, size), text
        )

    def from_values(self, kind, values):
        array = (kind * len(values))(*values)
        return Data(self, self._create("wm_data_from_values", self.handle, array, *shape_of(array)))

    def job(self, name, constants):
        key = name, *constants.items()
        if key not in self.jobs:
            self.jobs[key] = self._create("wm_job_create", self.handle, encode(name))
            for macro, value in constants.items():
                self.call("wm_job_constant", self.jobs[key], encode(macro), ctypes.c_int64(value))
        return self.jobs[key]

    def run(
        self, job, inputs, output, defines=None, sides=None, constants=None, watch=None, **options
    ):
        """`output` is a new folder, AS_TEXT or AS_PAIRS. Options are flags, with _ for -.

        `watch(phase, done, total)` follows the progress, and cancels the run by returning True.
        """
        run = self._create("wm_run_create", self.job(job, constants or {}))
        reporter = REPORTER(
            lambda _, *progress: watch(*progress) and self.library.wm_run_cancel(run)
        )
        self.log = []
        try:
            self._set("wm_run_set", run, options)
            if watch:
                self.library.wm_run_on_progress(run, reporter, None)
            for name, value in (defines or {}).items():
                self.call("wm_run_define", run, encode(name), encode(value))
            for given in inputs:
                self._give("wm_run_add_input", "wm_run_add_data", given, run)
            for name, given in (sides or {}).items():
                self._give("wm_run_set_side", "wm_run_set_side_data", given, run, encode(name))
            parts, data = {}, None
            if output in (AS_TEXT, AS_PAIRS):
                data = Data(self, self._create("wm_run_collect", run, output))
            else:
                self.call("wm_run_execute", run, encode(output))
                parts = {
                    part.name: part.read_bytes() for part in sorted(Path(output).glob("part-*"))
                }
            counters = self._counters(run)
            spilled = counters.pop("Spilled Records", 0)
            runs = tuple(counters.pop(name) for name in TIERS if name in counters)
            routed = tuple(counters.pop(name) for name in ROUTES if name in counters)
            device = self.library.wm_run_device(run).decode()
            return Result(parts, counters, self.log, spilled, data, device, runs, routed)
        finally:
            self.library.wm_run_destroy(run)

    def _give(self, for_paths, for_data, given, *args):
        if isinstance(given, Data):
            self.call(for_data, *args, given.handle)
        else:
            self.call(for_paths, *args, encode(given))

    def call(self, function, *args):
        status = getattr(self.library, function)(*args)
        if status:
            raise Failure(STATUSES[status], self.library.wm_last_error().decode(errors="replace"))

    def _create(self, function, *args):
        handle = ctypes.c_void_p()
        self.call(function, *args, ctypes.byref(handle))
        return handle

    def _set(self, function, handle, options):
        for name, value in options.items():
            self.call(function, handle, encode(name.replace("_", "-")), encode(value))

    def _counters(self, run):
        counters, index = {}, 0
        group, name, value = ctypes.c_char_p(), ctypes.c_char_p(), ctypes.c_int64()
        places = [ctypes.byref(place) for place in (group, name, value)]
        while self.library.wm_run_counter_at(run, ctypes.c_size_t(index), *places):
            counters[name.value.decode(errors="replace")] = value.value
            index += 1
        return counters
