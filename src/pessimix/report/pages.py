"""Filling the templates. Users' text is escaped for whichever language the page is written in."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pessimix import __version__
from pessimix.report.listing import Listing, heading
from pessimix.report.lookup import caption, lookup_data
from pessimix.report.slice_wording import describe, percentages, rates, share_of, signed, slice_verdict, subset_name
from pessimix.report.typesetting import breakable, isolate_leftward_text, table_layout, with_code


def points(fraction: float | None) -> str:
    return "–" if fraction is None else f"{100 * fraction:.1f}"


def escape_markdown(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", " ".join(str(value).split()))


def render(template_name: str, **context: Any) -> str:
    is_markdown = template_name.endswith(".md")
    page = _environment(is_markdown).get_template(template_name).render(context)
    return page if is_markdown else isolate_leftward_text(page)


@cache
def _environment(is_markdown: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=not is_markdown,
        finalize=escape_markdown if is_markdown else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"points": points, "signed": signed, "percent": "{:.0%}".format, "thousands": "{:,}".format}
    environment.filters |= {"breakable": breakable, "with_code": with_code}
    environment.globals |= {"table_layout": table_layout, "version": __version__}
    environment.globals |= {"listing": Listing, "heading": heading, "caption": caption, "lookup_data": lookup_data}
    environment.globals |= {"describe_slice": describe, "slice_verdict": slice_verdict, "subset_name": subset_name}
    environment.globals |= {"slice_rates": rates, "percentages": percentages, "share_of": share_of}
    return environment
