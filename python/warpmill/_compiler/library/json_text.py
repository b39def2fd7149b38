"""The module json."""

import json
from typing import Any

from .registry import is_native, native, stands_for


@stands_for(json.loads)
@is_native
def loads(s: Any) -> Any: ...


@stands_for(json.dumps)
def dumps(
    obj: Any, *, ensure_ascii: Any = True, separators: Any = (", ", ": "), sort_keys: Any = False
) -> Any:
    comma, colon = separators
    if sort_keys:
        return native.dumps_sorted(obj, ensure_ascii, comma, colon)
    return native.dumps(obj, ensure_ascii, comma, colon)
