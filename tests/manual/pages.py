"""The README, the changelog and the pages under docs/, as a Markdown parser reads them."""
import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Block:
    place: str
    language: str
    text: str

    @property
    def file_name(self):
        """The name in a first line such as `// credit.c`, if there is one."""
        named = re.match(r"(?://|#) ([\w-]+\.\w+)\n", self.text)
        return named and named[1]


class Page:
    def __init__(self, path):
        self.path = path
        self.name = str(path.relative_to(ROOT))
        self.blocks, self.links, self.code, self.anchors = [], [], [], set()
        tokens = MarkdownIt("commonmark").enable("table").parse(path.read_text())
        for before, token in zip([None] + tokens, tokens):
            if token.type == "fence":
                self.blocks.append(Block(f"{self.name}:{token.map[0] + 1}", token.info, token.content))
            elif token.type == "inline":
                self.read_inline(token.children, before.type == "heading_open")

    @property
    def commands(self):
        """Each piece of text that could be a command line or an option."""
        return self.code + [line for block in self.blocks if block.language == "sh" for line in block.text.splitlines()]

    def read_inline(self, parts, is_heading):
        self.links += [part.attrs.get("href") or part.attrs["src"] for part in parts
                       if part.type in ("link_open", "image")]
        self.code += [part.content for part in parts if part.type == "code_inline"]
        if is_heading:
            title = "".join(part.content for part in parts)
            self.anchors.add(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))


PATHS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {page.name: page for page in map(Page, PATHS)}
USER_PAGES = [page for page in PAGES.values() if not page.name.startswith("docs/dev/")]


def blocks(*languages):
    """The users' examples. Blocks under docs/dev/ are parts of the runtime, not exits or configurations."""
    return [block for page in USER_PAGES for block in page.blocks if block.language in languages]
