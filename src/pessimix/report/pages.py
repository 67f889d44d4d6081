"""Filling the templates. Users' text is escaped for whichever language the page is written in."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pessimix.report.listing import listing, searched_words, shown_verdict
from pessimix.report.slice_wording import describe, signed, slice_verdict, subset_name
from pessimix.shortcuts.wording import tests_allowed


def points(fraction: float | None) -> str:
    return "–" if fraction is None else f"{100 * fraction:.1f}"


def escape_markdown(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(str(value).split()))


def render(template_name: str, **context: Any) -> str:
    is_markdown = template_name.endswith(".md")
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=not is_markdown,
        finalize=escape_markdown if is_markdown else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"points": points, "signed": signed}
    environment.globals |= {each.__name__: each for each in (tests_allowed, listing, shown_verdict, searched_words)}
    environment.globals |= {"describe_slice": describe, "slice_verdict": slice_verdict, "subset_name": subset_name}
    return environment.get_template(template_name).render(context)
