from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from kmexp import fit

KINDS = {"student": (150, 22, 15_000), "parent": (100, 44, 82_000), "retired": (50, 70, 39_000)}


class Page(HTMLParser):
    """What a browser would show of a page: its tags, its texts, and its tables as rows of cells."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.tables = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])

    def handle_data(self, text):
        if text.strip() and self.tags[-1] not in ("style", "title"):
            self.texts.append((self.tags[-1], text))
            if self.tags[-1] in ("td", "th"):
                self.tables[-1][-1].append(text)

    def all(self, tag):
        return [text for own, text in self.texts if own == tag]

    def table(self, first_heading):
        """The table whose first heading is this, as its other cells by each row's first."""
        (rows,) = [rows for rows in self.tables if rows[0][0] == first_heading]
        return {first: others for first, *others in rows}

    @property
    def text(self):
        return " ".join(text for _, text in self.texts)


@pytest.fixture(scope="session")
def parse():
    return Page


@pytest.fixture(scope="session")
def customers():
    """Three kinds of customer, the largest first, with two columns that tell nothing of them."""
    random = np.random.RandomState(0)
    sizes, ages, incomes = zip(*KINDS.values(), strict=True)
    return pd.DataFrame(
        {
            "name": [f"Customer no. {chr(65 + n % 26)}{n}" for n in range(300)],
            "age": (np.repeat(ages, sizes) + random.normal(0, 2, 300)).round(1),
            "income": (np.repeat(incomes, sizes) + random.normal(0, 3_000, 300)).round(),
            "height": random.normal(170, 8, 300).round(1),
            "kind": np.repeat(list(KINDS), sizes),
            "shop": np.tile(["north", "south"], 150),
        }
    )


@pytest.fixture(scope="session")
def found(customers):
    found = fit(customers, 3, scale="standard")
    assert list(found.labels) == [0] * 150 + [1] * 100 + [2] * 50
    return found


@pytest.fixture(scope="session")
def folder(found, tmp_path_factory):
    return found.save(tmp_path_factory.mktemp("customers") / "out")


@pytest.fixture(scope="session")
def blobs():
    """A function that gives points in k clusters that lie far apart."""

    def make(k, features, rows=300):
        random = np.random.RandomState(1)
        centers = random.normal(0, 30, (k, features))
        return centers[np.arange(rows) % k] + random.normal(size=(rows, features))

    return make
