"""What the library's functions stand for. They are translated, and never called."""

from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

native: Any = object()  # native.NAME is the runtime's py_NAME.
FUNCTIONS: dict[Any, Any] = {}
METHODS: dict[str, Any] = {}
PROPERTIES: dict[str, Any] = {}
NATIVES: set[Any] = set()
FOLDED: set[Any] = set()  # These are called while translating, so their arguments are constants.
FORM_OF: dict[Any, str] = {}
WITH_LIST: dict[Any, Any] = {}  # For a function that is called with *arguments.


def stands_for(*originals: Any) -> Callable[[F], F]:
    def register(function: F) -> F:
        FUNCTIONS.update(dict.fromkeys(originals, function))
        return function

    return register


def method(function: F) -> F:
    METHODS[function.__name__.rstrip("_")] = function
    return function


def is_native(function: F) -> F:
    """Only its parameters count. It is the runtime's function of that name."""
    NATIVES.add(function)
    return function


def folded(function: F) -> F:
    FOLDED.add(function)
    return function


def gives_list(function: F) -> F:
    """The generator stands for a list, which a loop over it need not make."""
    FORM_OF[function] = "list"
    return function


def is_lazy(value: Any) -> bool:
    """Whether the translator has the value's items, and no container."""
    raise NotImplementedError
