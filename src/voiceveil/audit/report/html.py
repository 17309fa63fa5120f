"""The pieces of a page. It has no script, and loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from itertools import islice

_MOST_ROWS = 200


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def bullets(items: Iterable[str]) -> str:
    return f"<ul>{''.join(tag('li', item) for item in items)}</ul>"


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [("th", head), *(("td", row) for row in islice(rows, _MOST_ROWS))]
    body = "".join(f"<tr>{''.join(tag(kind, str(cell)) for cell in row)}</tr>" for kind, row in lines)
    more = tag("p", f"audit.json has {len(rows) - _MOST_ROWS} more.") if len(rows) > _MOST_ROWS else ""
    return f'<div class="table"><table>{body}</table></div>{more}' if rows else ""


def folded(title: str, html: str) -> str:
    return f"<details>{tag('summary', title)}{html}</details>"


def document(title: str, sections: Iterable[str]) -> str:
    style = (files(__package__) / "page.css").read_text(encoding="utf-8")
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
            f"{tag('title', title)}<style>{style}</style><body>",
            *sections,
            "</body></html>\n",
        ]
    )
