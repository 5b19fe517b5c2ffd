"""Opens pages, and reads their text and tables."""

import os
import re
from collections import Counter, defaultdict
from html.parser import HTMLParser

from django.db import connection, reset_queries
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.admin_pages import MOST_QUERIES

ADMIN = "/admin/tribe_trust/"
SAMPLE = 2


def number(text):
    """The first in the text."""
    return float(re.search(r"[-+]?\d[\d,]*\.?\d*", text)[0].replace(",", ""))


class Row(list):
    """The text of its cells. `pk` is the id in its first link."""

    pk = None


class Page(HTMLParser):
    """`tables` has the rows of each table's body, under its label, its id, or else the heading before it."""

    def __init__(self, html):
        super().__init__()
        self.html, self.words, self.tables = html, [], defaultdict(list)
        self.start, self.heading, self.table, self.row = 0, "", None, None
        self.feed(html)
        self.text = self.since(0)

    def since(self, start):
        return " ".join("".join(self.words[start:]).split())

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if tag in ("h2", "h3", "summary", "td", "th"):
            self.start = len(self.words)
        elif tag == "table":
            self.table = named.get("aria-label") or named.get("id") or self.heading
        elif tag == "tbody":
            self.row = Row()
        elif tag == "a" and self.row is not None and (found := re.search(r"/(\d+)/change/", named["href"])):
            self.row.pk = self.row.pk or int(found[1])

    def handle_endtag(self, tag):
        if tag in ("h2", "h3", "summary"):
            self.heading = self.since(self.start)
        elif tag in ("td", "th") and self.row is not None:
            self.row.append(self.since(self.start))
        elif tag == "tr" and self.row is not None:
            self.tables[self.table].append(self.row)
            self.row = Row()
        elif tag == "tbody":
            self.row = None

    def handle_data(self, data):
        self.words.append(data)

    def after(self, label):
        """The number that follows these words."""
        return number(self.text.split(label, 1)[1])

    def bars(self, label):
        return {row[0]: number(row[-1]) for row in self.tables[label]}


class Auditor:
    """Collects each figure that does not add up, so that one run shows them all."""

    def __init__(self, user):
        self.client, self.faults, self.checked, self.address = Client(), [], Counter(), ""
        self.client.force_login(user)

    def open(self, address, user=None, *, slow=False):
        """A `slow` page is one that a click asks for, and may take more queries."""
        client, self.address = self.client, address if address.startswith("/") else ADMIN + address
        if user:
            (client := Client()).force_login(user)
        reset_queries()
        with CaptureQueriesContext(connection) as queries:
            response = client.get(self.address)
        assert response.status_code == 200, self.address
        self.checked["pages"] += 1
        if len(queries) > MOST_QUERIES and not slow:
            self.faults.append(f"{self.address}: {len(queries)} queries")
        return Page(response.text)

    def listed(self, address, table="result_list", parameter="p"):
        """The rows of all its pages."""
        rows, joint = [], "&" if "?" in address else "?"
        for place in range(1, 1000):
            page = self.open(f"{address}{joint}{parameter}={place}")
            rows += page.tables[table]
            if 'rel="next"' not in page.html:
                break
        return rows

    def same(self, what, shown, expected, within=None):
        self.checked["figures"] += 1
        if shown != expected if within is None else abs(shown - expected) > within:
            self.faults.append(f"{self.address}: {what} is {shown}, and not {expected}")


def some(rows):
    """The first few and the last, or with EVERY_PAGE=1 all of them."""
    rows = list(rows)
    return rows if os.environ.get("EVERY_PAGE") else rows[:SAMPLE] + rows[SAMPLE:][-1:]
