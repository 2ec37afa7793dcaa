"""Finding the code of a user's own function, in a form that a worker can rebuild."""

import hashlib
import pickle
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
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

# A user's function may keep global state, so the threads of a Dask worker take turns with it.
_one_at_a_time = threading.RLock()


class Code:
    """A user's function, with a checksum of its code and a way to make it in another process.

    `rebuild` is None if the function cannot be pickled. `files` are those beside the config that
    it needs, and `function` is None until it is loaded.
    """

    def __init__(
        self,
        own: OwnFunction,
        checksum: str,
        rebuild: Callable[[], Any] | None,
        files: UserFiles | None = None,
        function: Any = None,
    ) -> None:
        self.__name__ = own.reference or own.name  # the core's messages name a callable by this
        self.label, self.checksum, self.rebuild = own.label, checksum, rebuild
        self._files, self._function = files, function

    def __getstate__(self) -> dict[str, Any]:
        if self.rebuild is None:
            raise KmexpError(
                f"The {self.label} cannot be pickled, so it cannot be sent to a cluster. Put it in "
                'a file, and name it as "module:function".'
            )
        return vars(self) | {"_function": None}

    def __call__(self, *arguments: Any) -> Any:
        try:
            with self._running():
                return self._function(*arguments)
        except SystemExit as error:  # it would end a worker, or the study without a word
            raise RuntimeError("it tried to exit").with_traceback(error.__traceback__) from None

    def loaded(self) -> "Code":
        """Import the function, unless this process has done so."""
        if self._function is None and self.rebuild is not None:
            with loading(self.label), self._running():
                self._function = self.rebuild()
        return self

    def as_index(self, name: str) -> Index:
        """The function as an index whose scores go under `name`."""
        return replace(Index.from_function(self.loaded()), name=name)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with _one_at_a_time, self._files.importable() if self._files else nullcontext():
            yield


def find_code(own: OwnFunction) -> Code:
    """Import a function, from beside the config if its module is there."""
    if own.reference is None:
        return _of_callable(own)
    module, _, attribute = own.reference.partition(":")
    module = module.removesuffix(".py")
    with loading(own.label):
        if (files := UserFiles(own.origin, module)).texts:
            rebuild = partial(_function_in, partial(import_module, module), attribute)
            code = Code(own, files.checksum, rebuild, files)
        else:
            checksum = _checksum(_installed(module, f"in {own.origin.resolve()} or installed"))
            rebuild = partial(_function_in, partial(_installed_with, checksum, module), attribute)
            code = Code(own, checksum, rebuild)
    return code.loaded()


def _function_in(load: Callable[[], ModuleType], attribute: str) -> Any:
    found: Any = (module := load())
    for name in attribute.split("."):
        found = getattr(found, name, None)
    if not callable(found):
        raise KmexpError(f"{module.__name__} has no function {attribute}")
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
        return Code(own, uuid.uuid4().hex, None, function=own.origin)
    checksum = hashlib.sha256(pickled).hexdigest()
    return Code(own, checksum, partial(pickle.loads, pickled), function=own.origin)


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
