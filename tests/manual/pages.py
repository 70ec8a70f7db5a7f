"""The code blocks of the README and the manual."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "records" / "README.md"]
_FENCE = re.compile(r"^ *(`{3,}|~{3,})(\w*)[^\n]*\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str  # Its path in the repository.
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    def commands(self):
        """The words of each command. In a `console` block, lines without a `$` are output."""
        lines = self.code.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        parts = (part for line in lines for part in shlex.join(shlex.split(line, True)).split(" '&&' "))
        return [shlex.split(part) for part in parts if part]


def parse(page, text):
    return [
        Block(page, text.count("\n", 0, found.start()) + 1, found[2], textwrap.dedent(found[3]))
        for found in _FENCE.finditer(text)
    ]


BLOCKS = [
    block for page in PAGES for block in parse(page.relative_to(ROOT).as_posix(), page.read_text("utf-8"))
]


def blocks(page, language):
    """The code of a page's blocks in one language."""
    return [block.code for block in BLOCKS if (block.page, block.language) == (f"docs/{page}", language)]
