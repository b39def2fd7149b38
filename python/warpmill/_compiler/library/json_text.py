"""The module json."""

import json
from typing import Any

from .registry import is_native, native, stands_for


@stands_for(json.loads)
@is_native
def loads(s: Any) -> Any: ...


@stands_for(json.dumps)
def dumps(obj: Any, *, ensure_ascii: Any = True, separators: Any = (", ", ": ")) -> Any:
    comma, colon = separators
    return native.dumps(obj, ensure_ascii, comma, colon)
