"""Importing the user's Python files from their text, which can be sent to any worker.

The files are importable only while the user's code runs. So an edited file is never confused with
its earlier self, and the caller's own imports stay as they were.
"""

import ast
import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

# The modules that this process has run, by their folder and checksum. Functions from the same
# files share them.
_imported: dict[tuple[str, str], dict[str, ModuleType]] = {}


class UserFiles(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """A module in a folder, and every module or package in that folder that it imports."""

    def __init__(self, folder: Path, module: str) -> None:
        self._folder = str(folder.absolute())
        self.texts: dict[str, bytes] = {}  # by path within the folder; empty if it lacks the module
        self._read(folder, module)
        self.checksum = hashlib.sha256(repr(sorted(self.texts.items())).encode()).hexdigest()
        # Each module's file, or None for a folder that has no __init__.py.
        self._files: dict[str, str | None] = {
            ".".join(parent.parts): None
            for file in self.texts
            for parent in Path(file).parents[:-1]
        }
        for file in self.texts:
            self._files[file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")] = file

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Within the block, `import` finds these files before any other module of their names."""
        own = _imported.setdefault((self._folder, self.checksum), {})
        hidden = self._take_modules()
        sys.modules.update(own)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            own.update(self._take_modules())
            sys.modules.update(hidden)

    def _take_modules(self) -> dict[str, ModuleType]:
        return {name: sys.modules.pop(name) for name in self._files if name in sys.modules}

    def _read(self, folder: Path, module: str) -> None:
        top = module.partition(".")[0]
        if (folder / top / "__init__.py").is_file() and top != "kmexp":
            paths = sorted((folder / top).rglob("*.py"))
        else:
            paths = [folder / f"{module.replace('.', '/')}.py"]
        for path in paths:
            name = path.relative_to(folder).as_posix()
            if path.is_file() and name not in self.texts:
                self.texts[name] = path.read_bytes()
                for imported in _imports(self.texts[name], name):
                    self._read(folder, imported)

    # Python's import system calls the rest.

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if fullname not in self._files:
            return None
        if self._files[fullname] is None:
            return ModuleSpec(fullname, None, is_package=True)
        return spec_from_loader(fullname, self)

    def get_filename(self, fullname: str) -> str:
        return f"{self._folder}/{self._files[fullname]}"

    def get_data(self, path: str) -> bytes:
        return self.texts[path.removeprefix(f"{self._folder}/")]


def _imports(text: bytes, filename: str) -> Iterator[str]:
    """The full name of whatever a file imports, also inside its functions."""
    for node in ast.walk(ast.parse(text, filename)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = Path(filename).parts[: -node.level] if node.level else ()
            module = ".".join(filter(None, [*package, node.module]))
            for name in module, *(f"{module}.{alias.name}" for alias in node.names):
                yield name.lstrip(".")
