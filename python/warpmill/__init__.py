"""MapReduce on GPUs, in C. `warpmill.run("wordcount", "books/", "out/")` runs a job."""

from ._arrays import Array, Kernel, Queue
from ._data import Dataset
from ._engine import Engine, Result, run
from ._jobs.context import count, file_name, param, side
from ._library import CompileError, Error, InputError, JobError

__all__ = [
    "Array",
    "CompileError",
    "Dataset",
    "Engine",
    "Error",
    "InputError",
    "JobError",
    "Kernel",
    "Queue",
    "Result",
    "count",
    "file_name",
    "param",
    "run",
    "side",
]
