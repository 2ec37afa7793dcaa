"""Renaming several files within a folder, so that either all of them move or none does.

The plan is saved before the first move and deleted after the last. A plan that is still there
belongs to a process that failed or was killed, and is undone.
"""

from pathlib import Path

import msgspec

from kmexp.files import is_inside, write_text

PLAN = ".kmexp-moves"

Move = tuple[str, str]  # a source and a target, both relative to the folder


def move_all(folder: Path, moves: list[Move]) -> None:
    """Make the moves in order. Each target must be free by the time its turn comes."""
    write_text(folder / PLAN, msgspec.json.encode(moves).decode())
    try:
        for source, target in moves:
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            (folder / source).replace(folder / target)
        (folder / PLAN).unlink()
    finally:
        undo_moves(folder)


def undo_moves(folder: Path) -> None:
    """Take back an incomplete plan, if there is one. This can be interrupted and repeated."""
    if not (plan := folder / PLAN).exists():
        return
    for move in reversed(msgspec.json.decode(plan.read_bytes(), type=list[Move])):
        source, target = (folder / name for name in move)
        was_made = target.exists() and not source.exists()
        if was_made and is_inside(source, folder) and is_inside(target, folder):
            target.replace(source)
    plan.unlink()
