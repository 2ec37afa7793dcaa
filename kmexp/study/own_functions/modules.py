"""Importing the user's Python files from their text, which can be sent to any worker.

The files become modules of a private package, named after their checksum. So an edited file is
never confused with its earlier self, and a file called random.py hides nothing from other code.
"""

import ast
import builtins
import hashlib
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any


class UserFiles(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """A module in a folder, and every module or package in that folder that it imports."""

    def __init__(self, folder: Path, module: str) -> None:
        self._folder = str(folder.absolute())
        self.texts: dict[str, bytes] = {}  # by path within the folder; empty if it lacks the module
        self._read(folder, module)
        self.checksum = hashlib.sha256(repr(sorted(self.texts.items())).encode()).hexdigest()
        self._package = f"_kmexp_{self.checksum[:16]}"

    def load(self, module: str) -> ModuleType:
        """Run a module, unless this process has already run the same text."""
        if self._package not in sys.modules:
            sys.meta_path.insert(0, self)
        return import_module(f"{self._package}.{module}")

    def _read(self, folder: Path, module: str) -> None:
        top = module.partition(".")[0]
        is_package = (folder / top / "__init__.py").is_file() and top != "kmexp"
        for path in sorted((folder / top).rglob("*.py")) if is_package else [folder / f"{top}.py"]:
            name = path.relative_to(folder).as_posix()
            if path.is_file() and name not in self.texts:
                self.texts[name] = path.read_bytes()
                for imported in _imports(self.texts[name], name):
                    self._read(folder, imported)

    def _file_of(self, module: str) -> str | None:
        stem = module.removeprefix(f"{self._package}.").replace(".", "/")
        return next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self.texts), None)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The `import` statement within these files, which looks among them first."""
        top = name.partition(".")[0]
        if level or self._file_of(top) is None:
            return __import__(name, globals, locals, fromlist, level)
        module = __import__(f"{self._package}.{name}", fromlist=fromlist)
        return module if fromlist else sys.modules[f"{self._package}.{top}"]

    # Python's import system calls the rest.

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname == self._package:
            return ModuleSpec(fullname, None, is_package=True)
        is_ours = fullname.startswith(f"{self._package}.") and self._file_of(fullname)
        return spec_from_loader(fullname, self) if is_ours else None

    def get_filename(self, fullname: str) -> str:
        return f"{self._folder}/{self._file_of(fullname)}"

    def get_data(self, path: str) -> bytes:
        return self.texts[path.removeprefix(f"{self._folder}/")]

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        super().exec_module(module)


def _imports(text: bytes, filename: str) -> Iterator[str]:
    """The modules that a file imports by their full names, also inside its functions."""
    for node in ast.walk(ast.parse(text, filename)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
