"""What a job in Python means, as a plain loop."""

import functools
import itertools
import json
import runpy


def line_of(result):
    if isinstance(result, dict):
        return json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    fields = result if isinstance(result, tuple) else [result]
    parts = (part for each in fields for part in (each if isinstance(each, tuple) else [each]))
    return "\t".join(map(str, parts))


def run_plainly(path, records):
    job = runpy.run_path(str(path))
    combiner, reducer = job.get("combiner"), job.get("reducer")
    results = [result for record in records for result in job["mapper"](record) or ()]
    if combiner or reducer:
        pairs, results = sorted(results, key=lambda pair: pair[0]), []
        for key, group in itertools.groupby(pairs, lambda pair: pair[0]):
            values = [value for _, value in group]
            values = [functools.reduce(combiner, values)] if combiner else values
            results += reducer(key, values) or () if reducer else [(key, *values)]
    return "".join(line_of(result) + "\n" for result in results).encode(errors="surrogateescape")
