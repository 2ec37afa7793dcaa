"""Giving a sheet its meaning: which rows are data, and which columns are features."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmexp.data.tables import roles
from kmexp.data.tables.features import Features, blank_out_codes, drop_mostly_empty, read_features
from kmexp.data.tables.header import has_flags
from kmexp.data.tables.missing import Code, named_codes
from kmexp.data.tables.names import Names
from kmexp.data.tables.request import Request
from kmexp.data.tables.sheet import Sheet, as_slice, named, unique_names
from kmexp.data.tables.totals import ends_in_sums, labelled_totals, subtotals
from kmexp.errors import KmexpError
from kmexp.wording import counted, option

_FEW_NEW_ROWS = 8  # The last of so few may be the sum of the others by chance.
_DESCRIBING = (roles.TEXT, roles.TRUE_OR_FALSE, roles.CATEGORIES, roles.MIXED)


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


class _Columns(NamedTuple):
    """What each column is for, by position."""

    numeric: list[int]
    categories: list[int]
    labels: list[int]
    left_out: dict[int, str]  # those that get a note, with the reason
    reasons: dict[int, str]  # why a column is no measurement, whether it was wanted or not
    looks: dict[int, roles.Look]


def interpret(sheet: Sheet, request: Request) -> Reading:
    """Choose a sheet's data rows and features, and read their values."""
    names = unique_names(sheet.header)
    notes = [*sheet.notes, *_renamings(sheet.header, names)]
    used = np.ones(len(sheet.lines), bool)
    totals = np.union1d(labelled_totals(sheet), subtotals(sheet))
    if 0 < len(totals) < len(used):
        used[totals] = False
        places = sheet.places(totals)
        notes.append(f"Left out {counted(len(totals), 'row')} of totals or the like ({places}).")
    body = _without_flags(sheet if used.all() else sheet.take(as_slice(np.flatnonzero(used))))

    codes = {at: named_codes(request.missing, name) for at, name in enumerate(names)}
    columns = _choose_columns(body, names, codes, request)
    features = read_features(body, names, columns.numeric, columns.looks, codes, request)
    is_too_short = request.is_for_new_rows and len(body.lines) <= _FEW_NEW_ROWS
    if not is_too_short and ends_in_sums(body, features.values):
        last = np.flatnonzero(used)[-1]
        used[last], features.values = False, features.values[:-1]
        notes.append(f"Left out 1 row that is the sum of the others ({sheet.place(last)}).")
    blank_out_codes(features, body, names, None if request.missing is None else codes)
    features.codes |= {at: codes[at] for at in columns.categories if codes[at]}

    sparse = [] if request.columns else drop_mostly_empty(features)
    left_out = [*_left_out_notes(columns.left_out | dict.fromkeys(sparse, "mostly empty"), names)]
    if not features.positions and not columns.categories:
        raise KmexpError(
            " ".join(["It has no numeric column to cluster.", *left_out])
            + f" Add a column of numbers, or name the features with {option('columns')}."
        )
    return Reading(
        names=names,
        used=used,
        features=features,
        categories=columns.categories,
        labels=columns.labels,
        describing=[at for at, reason in columns.reasons.items() if reason in _DESCRIBING],
        row_names=roles.best_row_names(columns.looks, columns.reasons),
        notes=[*notes, *left_out, *features.notes],
    )


def _choose_columns(
    sheet: Sheet, names: list[str], codes: dict[int, list[Code]], request: Request
) -> _Columns:
    known, every = Names(names, sheet.matrices), range(len(names))
    if request.is_for_new_rows:
        numeric = known.positions(request.columns)
        categories = known.positions(request.categories or ())
        return _Columns(numeric, categories, [], {}, {}, roles.looks_of(sheet, numeric, codes))
    labels, chosen = known.positions(request.labels), known.positions(request.columns)
    if both := set(labels) & set(chosen):
        raise KmexpError(
            f"Column {names[min(both)]!r} holds the labels. Leave it out of {option('columns')}."
        )
    aside = {*labels, *known.positions(request.exclude)}
    wanted = [at for at in chosen or every if at not in aside]
    looks = roles.looks_of(sheet, every, codes)
    reasons = roles.reasons_to_leave_out(sheet, looks, skipped={*labels, *chosen})
    if chosen:
        categories = [at for at in wanted if _holds_categories(sheet, at, looks, names)]
        left_out = dict.fromkeys(
            sorted({*every} - aside - {*chosen}), "not among the chosen columns"
        )
    else:
        categories, left_out = [], {at: reasons[at] for at in wanted if at in reasons}
    numeric = [at for at in wanted if at not in left_out and at not in categories]
    return _Columns(numeric, categories, labels, left_out, reasons, looks)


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
    if not has_flags(sheet.header[0]):
        return sheet
    columns = [column.replaced(r"([\d:]) +[@A-Za-z]+ *$", r"\1") for column in sheet.columns[1:]]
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
