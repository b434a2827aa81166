"""Small turns of phrase."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def clipped(text: str, length: int) -> str:
    """Between words, where the script has spaces."""
    return (
        text if len(text) <= length else (text[:length].rpartition(" ")[0] or text[:length]) + "…"
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def section_title(section: str | None) -> str:
    return {"prepared": "Remarks", "qa": "Q&A", None: ""}.get(section, section or "")
