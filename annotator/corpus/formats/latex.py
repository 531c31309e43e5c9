"""The LaTeX in a BibTeX field, as plain text.

pylatexenc is given one accent or symbol at a time. Given a whole field, it would drop what follows a bare
`%`, and any command that it does not know; but exports often leave `%`, `&` and `$` as they were typed.
"""

import re
from functools import lru_cache

from pylatexenc.latex2text import LatexNodes2Text

_STYLES = (
    "text(?:it|bf|sl|sc|tt|rm|sf|up|normal|subscript|superscript)?|math(?:rm|it|bf)|emph|mbox|url|ensuremath"
)
_MARKUP = re.compile(
    rf"""
    \\(?P<escaped>[%&$\#_{{}}\ ])
    | (?P<dropped>\\(?:{_STYLES})\s*(?={{) | \\(?:em|it|bf|sc|rm)\b\s* | [{{}}])
    | (?P<accent>\\[`'^"~=.](?:\\[ij]\b|[a-zA-Z]) | \\[`'^"~=.cvuHkrdb]\s?{{\\?[a-zA-Z]?}}
        | \\[cvuHkr]\ [a-zA-Z])
    | \\[a-zA-Z]+(?:{{[^{{}}]+}})+
    | (?P<symbol>\\[a-zA-Z]+)
    | \$(?P<formula>[^\s$](?:[^$]{{0,200}}[^\s$\\])?)\$(?!\d)
    | (?P<dash>(?<!-)---?(?!-))
    | (?P<tie>(?<=[^\s(=<>])~)
    """,
    re.VERBOSE,
)
_CONVERTER = LatexNodes2Text()
_UNKNOWN_TO_IT = {
    **{"textless": "<", "textgreater": ">", "lt": "<", "gt": ">", "textbar": "|", "textquotedbl": '"'},
    **{"textunderscore": "_", "textminus": "−", "copyright": "©", "pounds": "£"},
}


def as_text(latex: str) -> str:
    return _MARKUP.sub(_replacement, latex)


def as_address(latex: str) -> str:
    """For a link or a DOI, whose dashes and tildes mean themselves."""
    return re.sub(r"\\url\b|\\(?=[%&$#_~])|[{}]", "", latex)


def _replacement(markup: re.Match[str]) -> str:
    match markup.lastgroup:
        case "escaped":
            return markup["escaped"]
        case "dropped":
            return ""
        case "formula":
            return as_text(markup["formula"])
        case "accent" | "symbol" | "dash":
            return _UNKNOWN_TO_IT.get(markup[0][1:]) or _character(markup[0])
        case "tie":
            return " "
    return markup[0]


@lru_cache(maxsize=4096)
def _character(latex: str) -> str:
    """As it was typed, unless it stands for a character or two."""
    try:
        text: str = _CONVERTER.latex_to_text(latex)
    except (AttributeError, LookupError, TypeError):  # A command that lacks its arguments.
        return latex
    return text if 0 < len(text.strip()) <= 2 and "%" not in text else latex
