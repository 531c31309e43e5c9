"""Running commands, and the examples in documents."""

import re
from pathlib import Path

from click.testing import CliRunner

from annotator.cli import main

DOCS = Path(__file__).parents[1] / "docs"


def run(*arguments, code=0, typed=None):
    result = CliRunner().invoke(
        main, [str(argument) for argument in arguments], typed, catch_exceptions=False
    )
    assert result.exit_code == code, result.output
    return result.stdout if code == 0 else result.output


def code_blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
