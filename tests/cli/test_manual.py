"""The reference page, the man page and the completions, which are made from the command table."""

import re
import shutil
import subprocess
import unittest

import harness

MADE = harness.JITSCOPE.parent / "made"


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


class Manual(harness.Case):
    def options(self):
        """Each command's options, as its own help lists them."""
        commands = re.findall(r"^  (\w+) ", self.jitscope("--help").stdout, re.M)
        self.assertIn("report", commands)
        helps = {name: self.jitscope(name, "--help").stdout for name in commands}
        return {name: re.findall(r"^  (--[\w-]+)", text, re.M) for name, text in helps.items()}

    def test_the_reference_page_is_current(self):
        self.assertEqual(
            (harness.ROOT / "docs/commands.md").read_text(),
            (MADE / "commands.md").read_text(),
            "run: cmake --build build --target commands-doc",
        )

    def test_bash_completes_every_command_and_option(self):
        def complete(*words):
            script = """. "$0"; COMP_WORDS=(jitscope "$@"); COMP_CWORD=$#
                _jitscope; echo "${COMPREPLY[@]}" """
            return output("bash", "-c", script, MADE / "jitscope.bash", *words).split()

        for command, options in self.options().items():
            self.assertIn(command, complete(command[:2]))
            self.assertEqual(complete(command, "--"), [*options, "--help"])
        self.assertEqual(complete("report", "res"), [], "file names are left to the shell")

    @unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
    def test_zsh_completes_at_a_real_prompt(self):
        script = """
            zmodload zsh/zpty
            zpty shell zsh -f
            zpty -w shell "fpath=(${(q)1} \\$fpath); autoload compinit; compinit -u -D"
            zpty -w shell 'jitscope() { print -r -- "got:$*:"; }'
            zpty -w shell $'jitscope comp\\t--fail-a\\t5'
            zpty -w shell exit
            zpty -r shell
        """
        self.assertIn("got:compare --fail-above=5:", output("zsh", "-fc", script, "zsh", MADE))

    @unittest.skipUnless(shutil.which("groff"), "groff is not installed")
    def test_the_man_page_renders_cleanly_with_every_option(self):
        groff = ["groff", "-k", "-man", "-Tutf8", "-ww"]
        self.assertEqual(output(*groff, "-z", MADE / "jitscope.1"), "")
        page = output(*groff, "-P-cbu", MADE / "jitscope.1")
        for command, options in self.options().items():
            for word in [f"jitscope {command}", *options]:
                self.assertIn(word, page)


if __name__ == "__main__":
    harness.main()
