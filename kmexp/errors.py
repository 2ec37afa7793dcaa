"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class KmexpError(ValueError):
    """A mistake or a fault that the user can mend. The message names the cause and the cure."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> KmexpError:
    """The error for a name that is not one of `known`, with the nearest one as a suggestion."""
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    choices = list(by_folded.values())
    shown = ", ".join(choices[:40]) + (", …" if len(choices) > 40 else "")
    return KmexpError(f"Unknown {kind} {name!r}.{hint} Choose from: {shown}.")
