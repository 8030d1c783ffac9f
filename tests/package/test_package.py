"""Makes the Debian package, unpacks it outside the checkout, and uses its files."""
import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["ROWHOOK_BUILD"])


class Package(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a package ")))
        cls.prefix = cls.folder / "root/usr"
        cls.call(os.environ["CPACK"], "--config", BUILD / "CPackConfig.cmake", "-B", cls.folder)
        [cls.deb] = cls.folder.glob("rowhook_*.deb")
        cls.call("dpkg-deb", "--extract", cls.deb, "root")
        cls.helps = {command: cls.call("rowhook", command, "--help")
                     for command in re.findall(r"(?m)^  ([a-z]+) ", cls.call("rowhook", "--help"))}

    @classmethod
    def call(cls, *words, statuses=(0,)):
        ended = subprocess.run(words, cwd=cls.folder, env={**os.environ, "PATH": f"{cls.prefix}/bin:/usr/bin:/bin"},
                               text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=600)
        assert ended.returncode in statuses, f"{words} ended with {ended.returncode}:\n{ended.stdout}"
        return ended.stdout

    def options_of(self, command):
        return sorted(re.findall(r"(?m)^  (--[a-z-]+)", self.helps[command]))

    def test_it_has_each_part(self):
        for path in """bin/rowhook include/rowhook/exit.hpp include/rowhook/cpp/call.hpp lib/rowhook/mask.so
                       lib/rowhook/rowhook-exit-host lib/librowhook_testing.so.1 lib/pkgconfig/rowhook.pc
                       lib/cmake/rowhook/rowhookConfig.cmake lib/systemd/system/rowhook.service
                       share/man/man1/rowhook-demo.1.gz share/rowhook/config.schema.json
                       share/doc/rowhook/docs/installing.md share/doc/rowhook/config/shop.yaml""".split():
            self.assertTrue((self.prefix / path).exists(), path)
        for entry in self.call("dpkg-deb", "--contents", self.deb).splitlines():
            self.assertRegex(entry, r"^(l.{9}|.{5}-..-.) root/root .* \./usr/")

    def test_it_depends_on_each_library_that_it_loads(self):
        depends = re.findall(r"(?:^|, )([^ ,\n]+)", self.call("dpkg-deb", "--field", self.deb, "Depends"))
        self.assertIn("sqlite3", depends)
        # A dependency can name a virtual package.
        installed = self.call("dpkg-query", "--show", "--showformat=${binary:Package} ${Package} ${Provides}\n")
        packages = [names[0] for names in map(re.compile("[ ,]").split, installed.splitlines())
                    if set(names) & set(depends)]
        provided = {Path(path).name for path in self.call("dpkg-query", "--listfiles", *packages).splitlines()}
        binaries = [self.prefix / "bin/rowhook", self.prefix / "lib/rowhook/rowhook-exit-host",
                    *self.prefix.glob("lib/**/*.so")]
        needed = set(re.findall(r"NEEDED +(\S+)", self.call("objdump", "-p", *binaries)))
        self.assertIn("libsqlite3.so.0", needed)
        self.assertEqual(needed - provided, set())

    def test_the_demo_runs(self):
        printed = self.call("rowhook-demo")
        for part in ("CRD0001", "a***@example.com", "The rows are as they were."):
            self.assertIn(part, printed)

    def test_each_example_runs_in_a_copy(self):
        self.call("rowhook-demo", "--copy", "mine")
        self.assertIn("exists already", self.call("rowhook-demo", "--copy", "mine", statuses=[1]))
        examples = list(self.folder.glob("mine/config/*.yaml"))
        self.assertTrue(examples)
        for example in examples:
            holds_changes = example.stem in ("double_entry", "shop", "watch")
            self.call("rowhook", "run", example, statuses=[4 if holds_changes else 0])
            self.assertTrue((self.folder / f"mine/build/{example.stem}.db").exists())

    def test_the_man_page_has_each_command_with_its_options(self):
        source = self.folder / "rowhook.1"
        source.write_bytes(gzip.decompress((self.prefix / "share/man/man1/rowhook.1.gz").read_bytes()))
        self.assertEqual(self.call("groff", "-man", "-ww", "-z", source), "")
        page = self.call("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", source)
        sections = dict(re.findall(r"(?m)^   rowhook ([a-z]+) .*\n((?:    .*\n|\n)*)", page))
        self.assertEqual(sections.keys(), self.helps.keys())
        for command, section in sections.items():
            self.assertEqual(sorted(re.findall(r"(?m)^ {7}(--[a-z-]+)", section)), self.options_of(command))

    def bash_offers(self, *words):
        script = ('source "$0"; COMP_WORDS=(rowhook "$@"); COMP_CWORD=$#; '
                  '_rowhook rowhook "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
        return self.call("bash", "-c", script, self.prefix / "share/bash-completion/completions/rowhook", *words)

    def zsh_offers(self, *words):
        script = ('fpath=($1); shift; autoload _rowhook; words=(rowhook "$@"); CURRENT=$#words; PREFIX=$words[-1]; '
                  '_describe() { print -r -- ${${(P)2}%%:*} }; _files() { : }; _rowhook')
        return self.call("zsh", "-fc", script, "zsh", self.prefix / "share/zsh/vendor-completions", *words)

    def test_completion_offers_the_commands_and_their_options(self):
        for offers in (self.bash_offers, self.zsh_offers):
            with self.subTest(offers.__name__):
                self.assertEqual(set(offers("").split()) - {"--help", "--version"}, self.helps.keys())
                for command in self.helps:
                    self.assertEqual(sorted(offers(command, "--").split()), self.options_of(command))
                self.assertEqual(offers("errors", "").split(), "list show export hold replay discard".split())
                self.assertEqual(offers("run", "").split(), [])
                kinds = offers("new", "--kind", "").split()
                self.assertEqual(kinds, re.findall(r"native|classic|notify", self.helps["new"]))


if __name__ == "__main__":
    if not shutil.which("dpkg-shlibdeps"):
        print("skipped: a Debian package needs dpkg-dev")
        sys.exit(77)
    unittest.main()
