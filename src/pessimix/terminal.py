"""Users' text as a terminal may safely be given it."""

# A terminal obeys these: they move its cursor, rewrite its lines or set its title. Tabs and line breaks are harmless.
_CONTROLS = {code: f"\\u{code:04x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n"}


def printable(text: str) -> str:
    """Control characters are spelled out as JSON spells them, so printed JSON keeps its value."""
    return text.translate(_CONTROLS)
