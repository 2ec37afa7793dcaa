"""Giving a sheet its meaning: which rows are data, and which columns are features."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables import roles
from kmexp.data.tables.features import Features, blank_out_codes, drop_mostly_empty, read_features
from kmexp.data.tables.missing import Missing, named_codes
from kmexp.data.tables.names import Names
from kmexp.data.tables.sheet import Sheet, as_slice, named, unique_names
from kmexp.data.tables.totals import ends_in_sums, labelled_totals, subtotals
from kmexp.errors import KmexpError
from kmexp.wording import counted, option

_FEW_NEW_ROWS = 8  # The last of so few may be the sum of the others by chance.
_DESCRIBING = (roles.TEXT, roles.TRUE_OR_FALSE, roles.CATEGORIES, roles.MIXED)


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


@dataclass(frozen=True)
class Reading:
    """What a sheet holds. Columns are given by their positions."""

    names: list[str]
    used: NDArray[np.bool_]
    features: Features
    categories: list[int]
    labels: list[int]
    describing: list[int]
    row_names: int | None
    notes: list[str]


def interpret(sheet: Sheet, request: Request) -> Reading:
    """Choose a sheet's data rows and features, and read their values."""
    names = unique_names(sheet.header)
    known = Names(names, sheet.matrices)
    labels, excluded = known.positions(request.labels), known.positions(request.exclude)
    chosen = known.positions([*request.columns, *(request.categories or ())])
    if both := set(labels) & set(chosen):
        raise KmexpError(
            f"Column {names[min(both)]!r} holds the labels. Leave it out of {option('columns')}."
        )
    notes = [*sheet.notes, *_renamings(sheet.header, names)]
    used = np.ones(len(sheet.lines), bool)
    totals = np.union1d(labelled_totals(sheet), subtotals(sheet))
    if 0 < len(totals) < len(used):
        used[totals] = False
        places = sheet.places(totals)
        notes.append(f"Left out {counted(len(totals), 'row')} of totals or the like ({places}).")
    body = _without_flags(sheet if used.all() else sheet.take(as_slice(np.flatnonzero(used))))

    codes = {at: named_codes(request.missing, name) for at, name in enumerate(names)}
    # Of a matrix, only the first column of a bare one can be anything but a measurement.
    measured = {at for own in sheet.matrices for at in own.positions if at or own.name}
    judged = chosen if request.is_for_new_rows else range(len(names))
    size = roles.sample_size(len(judged) - len(measured))
    looks = {
        at: roles.look_at(body.columns[at], codes[at], size) for at in judged if at not in measured
    }
    aside = {*labels, *excluded}
    wanted = [at for at in chosen or range(len(names)) if at not in aside]
    if request.is_for_new_rows:
        reasons = {}
        categories = known.positions(request.categories or ())
    else:
        reasons = roles.reasons_to_leave_out(body, looks, skipped={*labels, *chosen})
        categories = [at for at in wanted if chosen and _holds_categories(body, at, looks, names)]
    numeric = [at for at in wanted if at not in reasons and at not in categories]
    features = read_features(
        body, names, numeric, looks, codes, request.decimal, request.usual_decimal
    )
    is_too_short = request.is_for_new_rows and len(body.lines) <= _FEW_NEW_ROWS
    if not is_too_short and ends_in_sums(body, features.values):
        last = np.flatnonzero(used)[-1]
        used[last], features.values = False, features.values[:-1]
        notes.append(f"Left out 1 row that is the sum of the others ({sheet.place(last)}).")
    blank_out_codes(features, body, names, None if request.missing is None else codes)
    features.codes |= {at: codes[at] for at in categories if codes[at]}

    left_out = {at: reasons[at] for at in wanted if at in reasons}
    if not chosen:
        left_out |= dict.fromkeys(drop_mostly_empty(features), "mostly empty")
    elif not request.is_for_new_rows:
        rest = sorted(set(range(len(names))) - aside - set(chosen))
        left_out = dict.fromkeys(rest, "not among the chosen columns")
    column_notes = list(_left_out_notes(left_out, names))
    if not features.positions and not categories:
        raise KmexpError(
            " ".join(["It has no numeric column to cluster.", *column_notes])
            + f" Add a column of numbers, or name the features with {option('columns')}."
        )
    describing = [at for at, reason in reasons.items() if reason in _DESCRIBING]
    notes += [*column_notes, *features.notes]
    row_names = roles.best_row_names(looks, reasons)
    return Reading(names, used, features, categories, labels, describing, row_names, notes)


def _holds_categories(
    sheet: Sheet, at: int, looks: dict[int, roles.Look], names: list[str]
) -> bool:
    """Whether a column that the user chose is text. An empty one is an error."""
    if at not in looks:
        return False
    if not looks[at].sample:
        raise KmexpError(f"Column {names[at]!r} is empty. Leave it out of {option('columns')}.")
    return at in sheet.nominal or (looks[at].unit is None and not looks[at].is_truth)


def _without_flags(sheet: Sheet) -> Sheet:
    """Drop the letters that qualify Eurostat's numbers, as in "7.5 p"."""
    if not re.search(r"\w\\time", sheet.header[0], re.IGNORECASE):  # as in "unit,geo\time"
        return sheet
    columns = [column.replaced(r"([\d:]) +[a-z]{1,3} *$", r"\1") for column in sheet.columns[1:]]
    return replace(sheet, columns=[sheet.columns[0], *columns])


def _renamings(header: list[str], names: list[str]) -> list[str]:
    renamed = [
        name
        for written, name in zip(header, names, strict=True)
        if written.split() not in ([], name.split())
    ]
    return [f"Repeated names were numbered, giving {named(renamed)}."] if renamed else []


def _left_out_notes(reasons: dict[int, str], names: list[str]) -> Iterator[str]:
    """A note for each reason, starting with the one that costs the most columns."""
    columns: dict[str, list[str]] = defaultdict(list)
    for at, reason in reasons.items():
        columns[reason].append(names[at])
    for reason in sorted(columns, key=lambda reason: -len(columns[reason])):
        hint = f" (name it in {option('columns')} to use it as 1 or 0)"
        why = reason + hint if reason == roles.TRUE_OR_FALSE else reason
        yield f"Left out {named(columns[reason])}: {why}."
