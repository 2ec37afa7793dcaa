"""Finding the code of a user's own function, in a form that a worker can rebuild."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from kmexp.core.indices import Index
from kmexp.errors import KmexpError
from kmexp.study.own_functions.entry import OwnFunction
from kmexp.study.own_functions.failures import is_users_file, loading
from kmexp.study.own_functions.modules import UserFiles


class Code:
    """A user's function, with a checksum of its code and a way to make it in another process.

    `rebuild` is None if the function cannot be pickled, and `function` is None until it is loaded.
    """

    def __init__(
        self,
        name: str,
        label: str,
        checksum: str,
        rebuild: Callable[[], Any] | None,
        function: Any = None,
    ) -> None:
        self.__name__ = name  # as the config gave it; the core's messages name a callable by it
        self.label, self.checksum, self.rebuild, self.function = label, checksum, rebuild, function

    def __reduce__(self) -> tuple[Any, ...]:
        if self.rebuild is None:
            raise KmexpError(
                f"The {self.label} cannot be pickled, so it cannot be sent to a cluster. Put it in "
                'a file, and name it as "module:function".'
            )
        return Code, (self.__name__, self.label, self.checksum, self.rebuild)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except SystemExit as error:  # it would end a worker, or the study without a word
            raise RuntimeError("it tried to exit").with_traceback(error.__traceback__) from None

    def loaded(self) -> "Code":
        """Import the function, unless this process has done so."""
        if self.function is None and self.rebuild is not None:
            with loading(self.label):
                self.function = self.rebuild()
        return self

    def as_index(self, name: str) -> Index:
        """The function as an index whose scores go under `name`."""
        return replace(Index.from_function(self.loaded()), name=name)


def find_code(own: OwnFunction) -> Code:
    """Import a function, from beside the config if its module is there."""
    if own.reference is None:
        return _of_callable(own)
    module, _, attribute = own.reference.partition(":")
    load: Callable[[str], ModuleType]
    with loading(own.label):
        if (files := UserFiles(own.origin, module)).texts:
            checksum, load = files.checksum, files.load
        else:
            checksum = _checksum(_installed(module, f"in {own.origin.absolute()} or installed"))
            load = partial(_installed_with, checksum)
    rebuild = partial(_function_in, load, module, attribute)
    return Code(own.reference, own.label, checksum, rebuild).loaded()


def _function_in(load: Callable[[str], ModuleType], module: str, attribute: str) -> Any:
    found: Any = load(module)
    for name in attribute.split("."):
        found = getattr(found, name, None)
    if not callable(found):
        raise KmexpError(f"{module} has no function {attribute}")
    return found


def _installed(module: str, where: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            raise KmexpError(f"there is no module {module} {where}") from None
        raise


def _installed_with(checksum: str, module: str) -> ModuleType:
    if _checksum(found := _installed(module, "installed on a worker")) != checksum:
        raise KmexpError(f"a worker has another version of the module {module}")
    return found


def _checksum(module: ModuleType) -> str:
    file = getattr(module, "__file__", None)
    return hashlib.sha256(Path(file).read_bytes() if file else b"").hexdigest()


def _of_callable(own: OwnFunction) -> Code:
    try:
        pickled = _pickled_whole(own.origin)
    except Exception:  # it may hold a lock or an open file; it then runs here, and never resumes
        return Code(own.name, own.label, uuid.uuid4().hex, None, own.origin)
    checksum = hashlib.sha256(pickled).hexdigest()
    return Code(own.name, own.label, checksum, partial(pickle.loads, pickled), own.origin)


def _pickled_whole(function: Any) -> bytes:
    """Pickle a callable with the code that it uses from its module, unless that is installed."""
    import cloudpickle

    module = sys.modules.get(getattr(function, "func", function).__module__)
    file = getattr(module, "__file__", None)
    if file is None or not is_users_file(file):
        return bytes(cloudpickle.dumps(function))
    cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    finally:
        cloudpickle.unregister_pickle_by_value(module)
