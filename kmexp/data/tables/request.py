"""How the user wants a table to be read."""

from collections.abc import Sequence
from dataclasses import dataclass

from kmexp.data.tables.missing import Missing


@dataclass(frozen=True)
class Request:
    """What the user asked for. The fields are the parameters of `read_table` and `read_like`."""

    columns: Sequence[str]
    exclude: Sequence[str]
    labels: Sequence[str]
    decimal: str | None
    missing: Missing
    categories: Sequence[str] | None = None  # If given, `columns` are all numbers.
    usual_decimal: str | None = None

    @property
    def is_for_new_rows(self) -> bool:
        return self.categories is not None
