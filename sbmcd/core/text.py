"""Users' text, made safe to show."""


def visible(text: str) -> str:
    """With escapes for the characters that a terminal would obey, or that would not be seen."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )
