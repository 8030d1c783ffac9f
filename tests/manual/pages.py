"""The README and the pages under docs/, as a Markdown parser reads them."""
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

    def read_inline(self, parts, is_heading):
        self.links += [part.attrs.get("href") or part.attrs["src"] for part in parts
                       if part.type in ("link_open", "image")]
        self.code += [part.content for part in parts if part.type == "code_inline"]
        if is_heading:
            title = "".join(part.content for part in parts)
            self.anchors.add(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"))


PAGES = {page.name: page for page in map(Page, [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))])}


def blocks(*languages):
    return [block for page in PAGES.values() for block in page.blocks if block.language in languages]
