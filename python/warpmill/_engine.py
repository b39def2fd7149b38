"""Engines, and running jobs on them."""

from __future__ import annotations

import functools
import os
import sys
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_double, c_int64, c_uint64, c_void_p
from types import ModuleType
from typing import Any, NamedTuple

from ._data import Dataset, as_dataset, is_foreign_table
from ._handles import Handle, create
from ._library import Option, Path, Receiver, Setting, decode, encode, function, set_options, whole
from ._progress import PHASES, ProgressLine, is_watched
from ._sources import identity_of, name_of

KEPT_JOBS = 64
KEPT_ENGINES = 2
LOG = 1  # Of wm_message_kind.
Progress = Callable[[str, int, int], None]
Job = Path | ModuleType | Mapping[str, Any] | Callable[[Any], Any]
Jobs = Job | Sequence[Job]
ENGINE_OPTIONS = (
    "backend",
    "threads",
    "memory",
    "gpu_memory",
    "device",
    "exchange",
    "policy",
    "debug",
)


class Result(NamedTuple):
    data: Dataset | None  # None if the result went to a folder.
    counters: dict[str, int]
    times: dict[str, float]  # Seconds by activity. The first is what limited the run.
    device: str


class Engine:
    """Holds the devices and their memory. Options are the command's, as in gpu_memory="8G"."""

    def __init__(self, **options: Option):
        self._messages: deque[tuple[int, str]] = deque()
        self._jobs: dict[object, Handle] = {}
        messages, made = self._messages, c_void_p()
        receiver = Receiver(lambda _context, kind, text: messages.append((kind, decode(text))))
        function("engine_create")(byref(made))
        self._handle = Handle("engine", made.value or 0, None, receiver)
        function("engine_on_message")(made, receiver, None)
        set_options("engine_set", made, {"python": sys.executable or None, **options})

    def close(self) -> None:
        """Frees the engine, with its datasets and arrays. The collector does so too."""
        self._handle.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(
        self,
        job: Jobs,
        inputs: object = None,
        output: Path | None = None,
        *,
        pairs: bool = False,
        params: Mapping[str, Setting] | None = None,
        constants: Mapping[str, int] | None = None,
        sides: Mapping[str, object] | None = None,
        progress: Progress | bool | None = None,
        quiet: bool = False,
        **options: Option,
    ) -> Result:
        """Runs a job, or a list of them as a chain.

        A job is a path, an example's name or a string of C; or in Python a module, a mapper, or a
        dict with `mapper` and perhaps `combiner`, `reducer` and `table`.
        `inputs` is a path or URL, bytes, an array, an Arrow table or dataset, a Dataset, or a list.
        With no `output` folder, the result's data is the job's text, or with `pairs` its pairs.
        Options are the command's, as in reducers=4.
        """
        if pairs and output is not None:
            raise ValueError("pairs=True keeps the result as a dataset, so leave out the output")
        if fixed := [name for name in options if name in ENGINE_OPTIONS]:
            raise TypeError(f"{fixed[0]} is an option of the engine; give it to Engine()")
        listed = inputs if isinstance(inputs, list | tuple) else [] if inputs is None else [inputs]
        sources = [self._source(each) for each in listed]
        side_sources = {name: self._source(each) for name, each in (sides or {}).items()}
        with self._handle.turns:
            run = create(
                "run_create", self._job(job, constants or {}), borrowed=[sources, side_sources]
            )
            for source in sources:
                self._give(run, "run_add_input", "run_add_data", source)
            for name, source in side_sources.items():
                self._give(run, "run_set_side", "run_set_side_data", source, encode(name))
            for name, value in (params or {}).items():
                function("run_define")(run.address(), encode(name), encode(value))
            set_options("run_set", run.address(), options)

        def work() -> Result:
            run.turns.reads_stream = any(map(is_foreign_table, [*listed, *(sides or {}).values()]))
            return self._execute(run, output, pairs)

        try:
            return self._watch(run, work, False if quiet and progress is None else progress, quiet)
        finally:
            run.close()

    def _source(self, given: object) -> bytes | Dataset:
        return (
            encode(given)
            if isinstance(given, str | os.PathLike)
            else as_dataset(self._handle, given)
        )

    def _give(
        self, run: Handle, by_path: str, by_data: str, source: bytes | Dataset, *name: bytes
    ) -> None:
        if isinstance(source, Dataset):
            function(by_data)(run.address(), *name, source._handle.address_beside(run))
        else:
            function(by_path)(run.address(), *name, source)

    def _job(self, given: Jobs, constants: Mapping[str, int]) -> Handle:
        links = [
            *map(
                file_for,
                given if isinstance(given, Sequence) and not isinstance(given, str) else [given],
            )
        ]
        identities = tuple(map(identity_of, links))
        identity = all(identities) and identities
        key = identity, *constants.items()
        job = self._jobs.pop(key, None)
        if not job:
            job = create("job_create", self._handle, name_of(links))
            for name, value in constants.items():
                function("job_constant")(job.address(), encode(name), whole(value))
        if identity:
            self._jobs[key] = job
        if len(self._jobs) > KEPT_JOBS:
            del self._jobs[next(iter(self._jobs))]
        return job

    def _execute(self, run: Handle, output: Path | None, pairs: bool) -> Result:
        address, data, made = run.address(), None, c_void_p()
        if output is None:
            function("run_collect")(address, pairs, byref(made))
            data = Dataset(Handle("data", made.value or 0, self._handle))
        else:
            function("run_execute")(address, encode(output))
        device = decode(function("run_device")(address))
        return Result(data, counters_of(address), times_of(address), device)

    def _watch(
        self, run: Handle, work: Callable[[], Result], progress: Progress | bool | None, quiet: bool
    ) -> Result:
        line = ProgressLine()
        wanted = is_watched() if progress is None else progress
        report = wanted if callable(wanted) else line if wanted else None

        def pass_messages() -> None:
            while self._messages:
                kind, text = self._messages.popleft()
                if kind == LOG or not quiet:
                    line.show("")
                    print(text, file=sys.stderr)

        def meanwhile() -> None:
            pass_messages()
            done, total = c_uint64(), c_uint64()
            phase = function("run_progress")(run.address(), byref(done), byref(total))
            if report:
                report(PHASES[phase], done.value, total.value)

        try:
            return run.turns.take_long(
                work, meanwhile, lambda: function("run_cancel")(run.address())
            )
        finally:
            line.show("")
            pass_messages()


def file_for(job: Any) -> Path:
    if isinstance(job, str | os.PathLike):
        return job
    # This is slow to import.
    from ._modules import file_of

    return file_of(job)


def counters_of(run: int) -> dict[str, int]:
    counters, name, index = {}, c_char_p(), 0
    while function("run_counter_at")(run, index, byref(c_char_p()), byref(name), byref(c_int64())):
        counters[decode(name.value)] = function("run_counter")(run, name)
        index += 1
    return counters


def times_of(run: int) -> dict[str, float]:
    times: dict[str, float] = {}
    activity, seconds = c_char_p(), c_double()
    while function("run_time_at")(run, len(times), byref(activity), byref(seconds)):
        times[decode(activity.value)] = seconds.value
    return times


@functools.lru_cache(KEPT_ENGINES)
def shared_engine(**options: Any) -> Engine:
    return Engine(**options)


os.register_at_fork(after_in_child=shared_engine.cache_clear)


def run(job: Jobs, inputs: object = None, output: Path | None = None, **options: Any) -> Result:
    """Engine.run, with an engine's options too. The engine is kept, so the GPU starts only once."""
    given = {name: options.pop(name, None) for name in ENGINE_OPTIONS}
    engine = shared_engine(**{name: value for name, value in given.items() if value is not None})
    return engine.run(job, inputs, output, **options)
