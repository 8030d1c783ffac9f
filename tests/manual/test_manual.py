"""Holds the manual to the product. Every example is taken from the Markdown itself."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import fragments
from pages import PAGES, ROOT, USER_PAGES, blocks

BUILD = Path(os.environ.get("ROWHOOK_BUILD", ROOT / "build/release"))
CMAKE = Path(os.environ.get("CMAKE", "/usr/bin/cmake"))
ENVIRONMENT = {**os.environ, "PKG_CONFIG_PATH": f"{BUILD}/lib/pkgconfig",
               "PATH": f"{BUILD}/bin:{CMAKE.parent}:{os.environ['PATH']}"}
# Their commands are run, after each block that names its file has been written to it.
WALKS = ["README.md", "docs/first-exit.md", "docs/migrating.md"]
COMPILE = ["-Wall", "-Wextra", "-Werror", f"-I{BUILD}/include", "-I."]


class Links(unittest.TestCase):
    """Needs no build."""

    def test_the_links_lead_somewhere(self):
        linked = set()
        for page in PAGES.values():
            for link in page.links:
                if "://" in link:
                    continue
                with self.subTest(page=page.name, link=link):
                    file, _, anchor = link.partition("#")
                    path = (page.path.parent / file).resolve() if file else page.path
                    self.assertTrue(path.exists())
                    if anchor:
                        self.assertIn(anchor, PAGES[str(path.relative_to(ROOT))].anchors)
                    if path != page.path:
                        linked.add(path)
        self.assertEqual([name for name, page in PAGES.items() if page.path not in linked | {ROOT / "README.md"}], [])


class Manual(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, *words, text="", variables={}):
        ended = subprocess.run(words, input=text, cwd=self.folder, env={**ENVIRONMENT, **variables}, text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)
        self.assertEqual(ended.returncode, 0, f"{words}\n{text}\n{ended.stdout}")
        return ended.stdout

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def without_building(self, line):
        """A command of the checkout would build or test all again, so it gets this build or only its syntax checked."""
        script, *arguments = line.split("#")[0].split() or [""]
        if script == "tools/demo" and not arguments:
            return f"'{ROOT}/tools/demo' '{BUILD}'"
        if script.startswith("tools/"):
            return f"test -x '{ROOT}/{script}'; bash -n '{ROOT}/{script}'"
        # The suite `package` covers installing.
        return "" if script in ("sudo", "rowhook-demo") else line

    def test_the_commands_run_and_print_what_is_shown(self):
        for name in WALKS:
            with self.subTest(name):
                self.setUp()
                script = []
                for block in PAGES[name].blocks:
                    if block.file_name:
                        self.write(block.file_name, block.text)
                    elif block.language == "sh":
                        script += map(self.without_building, block.text.splitlines())
                self.assertTrue(script)
                printed = self.call("bash", "-euo", "pipefail", "-c", "\n".join(script))
                for block in PAGES[name].blocks:
                    if block.language == "text":
                        self.assertIn(block.text, printed, block.place)

    def test_the_readme_s_exit_works_under_its_configuration(self):
        first = {block.language: block.text for block in reversed(PAGES["README.md"].blocks)}
        self.call("g++", "-std=c++17", *COMPILE, "-shared", "-fPIC", "-xc++", "-", "-oprices.so", text=first["cpp"])
        self.write("rowhook.yaml", first["yaml"])
        self.write("changes.jsonl", '{"action":"I","schema":"public","table":"prices","columns":['
                   '{"name":"id","type":"bigint","value":1},{"name":"sku","type":"text","value":"a"},'
                   '{"name":"cost","type":"integer","value":5}]}\n')
        self.call("rowhook", "run", "rowhook.yaml")
        self.assertEqual(self.call("sqlite3", "-init", "/dev/null", "-batch", "shop.db", "SELECT * FROM prices"),
                         "1|a|\n")

    def test_the_c_examples_compile(self):
        self.write("orders.yaml", fragments.DEFINITION)
        self.write("rowhook.yaml", fragments.table(
            "schema: orders.yaml\nexits: [{library: a.so, kind: classic, function: a, points: all}]\n"))
        self.write("tables.h", self.call("rowhook", "header", "rowhook.yaml"))
        self.assertTrue(blocks("c"))
        for block in blocks("c"):
            with self.subTest(block.place):
                self.call("cc", "-std=c99", *COMPILE, "-fsyntax-only", "-xc", "-", text=fragments.whole_c(block.text))

    def test_the_cpp_examples_compile(self):
        # Those that other cases build are left to them.
        examples = [block for block in blocks("cpp")[1:] if not block.file_name]
        files = [block.text for block in examples if "#include" in block.text]
        files.append(fragments.whole_cpp(block.text for block in examples if "#include" not in block.text))
        self.call("rowhook", "new", ".")
        for text in files:
            with self.subTest(text[:200]):
                self.call("g++", "-std=c++17", *COMPILE, "-fsyntax-only", "-xc++", "-", text=text)

    def test_the_yaml_examples_load(self):
        self.write("changes.jsonl", "")
        self.assertTrue(blocks("yaml"))
        for block in blocks("yaml"):
            with self.subTest(block.place):
                kind, text = fragments.whole_yaml(block.text)
                for definition in re.findall(r"schema: ([\w/-]+\.yaml)", text):
                    self.write(definition, fragments.DEFINITION)
                self.write("example.yaml", text)
                variables = {name: "postgres://127.0.0.1/example" for name in re.findall(r"\$\{(\w+)\}", text)}
                self.call(BUILD / "bin/manual_load", kind, "example.yaml", variables=variables)
                # Only its setup knows a stock exit's params. Each stands for itself, on a file and SQLite.
                if re.match(r"- \{?stock:", block.text):
                    for entry in re.split(r"(?m)^(?=- )", block.text)[1:]:
                        self.write("example.yaml", fragments.whole_yaml(entry)[1])
                        self.call("rowhook", "check", "example.yaml", variables=variables)

    def test_the_manual_and_the_program_have_the_same_commands_and_options(self):
        options = {command: set(re.findall(r"(?m)^  (--[a-z-]+)", self.call("rowhook", command, "--help")))
                   for command in re.findall(r"(?m)^  ([a-z]+) ", self.call("rowhook", "--help"))}
        for line in (line for page in PAGES.values() for line in page.commands):
            if call := re.search(r"(?:^|bin/|--args )rowhook ([a-z]+)([^#|>;]*)", line):
                with self.subTest(line):
                    self.assertIn(call[1], options)
                    self.assertLessEqual(set(re.findall(r"--[a-z-]+", call[2])), options[call[1]])
        described = {code.split()[0] for code in PAGES["docs/commands.md"].code}
        self.assertEqual(options.keys() - described, set())
        named = re.findall(r"--[a-z-]+", " ".join(line for page in USER_PAGES for line in page.commands))
        self.assertEqual(set().union(*options.values()) - set(named), set())


if __name__ == "__main__":
    unittest.main()
