"""jitscope reads a cubin's figures from its bytes. They must be what NVIDIA's own tools say."""

import re
import shutil
from collections import Counter

import disassembly
import harness

ARCHS = ["sm_75", "sm_90", "sm_120"]


def named_entries(log, kernel):
    """The symbols in a log of ptxas that a `kernel` setting stands for."""
    entries = re.findall(r"Compiling entry function '(.*?)'", log)
    names = [re.sub(r"<.*", "", name).split("::")[-1] for name in kernel.split(" + ")]
    return [e for e in entries if any(e == name or f"{len(name)}{name}" in e for name in names)]


def ptxas_figures(log, entries):
    blocks = [log.split(f"Compiling entry function '{entry}'")[1] for entry in entries]
    blocks = [block.split("Compiling entry function")[0] for block in blocks]

    def numbers(pattern):
        return [int(number) for block in blocks for number in re.findall(pattern, block)] or [0]

    return {
        "registers": max(numbers(r"Used (\d+) registers")),
        "shared_bytes": max(numbers(r"(\d+) bytes smem")),
        "stack_bytes": max(numbers(r"(\d+) bytes (?:cumulative stack|stack frame)")),
        "spill_store_bytes": sum(numbers(r"(\d+) bytes spill stores")),
        "spill_load_bytes": sum(numbers(r"(\d+) bytes spill loads")),
    }


class CodeFigures(harness.Case):
    def setUp(self):
        super().setUp()
        # --keep would start nvdisasm for every build; this test starts it once for each arch.
        (self.folder / "idle/bin").mkdir(parents=True)
        (self.folder / "idle/bin/nvdisasm").symlink_to(shutil.which("true"))
        given = self.env.get("JITSCOPE_TOOLKITS", "")
        self.env["JITSCOPE_TOOLKITS"] = f"{self.folder / 'idle'}:{given}"
        self.builds = {}

    def build(self, experiment, *args):
        """Compiles an experiment, checks each build against ptxas -v, and keeps its code."""
        kept = self.folder / "kept"
        shutil.rmtree(kept, ignore_errors=True)
        options = ["--no-gpu", "--keep", kept, "--set", "flags=-Xptxas -v", *args]
        results = self.document(experiment, *options)["results"]
        for result in results:
            code = result["code"]
            if not code or result["settings"]["module"] or code["hash"] in self.builds:
                continue
            if result["case"] != results[0]["case"]:
                break
            name = re.sub(r"^\W|[^\w=+.-]", "_", result["variant"])
            cubin = kept / f"{name}.cubin"
            if not cubin.exists():
                case = "_".join(f"{key}={value}" for key, value in result["case"].items())
                cubin = kept / f"{name}_{case}.cubin"
            log = result["compile"]["log"]
            entries = named_entries(log, result["settings"]["kernel"])
            label = f"{getattr(experiment, 'name', 'zoo')} {result['variant']} {code['arch']}"
            expected = ptxas_figures(log, entries)
            if code["debug"]:  # its callees are reported apart from it
                expected = {key: expected[key] for key in ("registers", "shared_bytes")}
            self.assertEqual({key: code[key] for key in expected}, expected, label)
            sections = disassembly.code_sections(cubin.read_bytes(), entries)
            self.builds[code["hash"]] = (label, code, sections)
        return results

    def check_instructions(self):
        """Compares the counts of every build so far with nvdisasm's, and returns their sum."""
        total = Counter()
        for arch in {code["arch"] for _, code, _ in self.builds.values()}:
            builds = [build for build in self.builds.values() if build[1]["arch"] == arch]
            sections = [section for _, _, own in builds for section in own]
            texts = disassembly.disassemble(arch, sections, self.folder)
            for label, code, own in builds:
                instructions = [line for section in own for line in texts[section]]
                mix = disassembly.mix_of(instructions)
                self.assertEqual(code["instructions"], len(instructions), label)
                self.assertEqual(disassembly.flattened(code["mix"]), mix, label)
                total.update(mix)
        return total

    def test_every_kind_of_instruction_is_counted_as_nvdisasm_names_it(self):
        results = self.build(f"""
            source: {harness.ROOT / "tests/kernels/zoo.cu"}
            variants:
              capped:
                flags: -maxrregcount=32
                sweep: {{arch: [sm_75, sm_80, sm_90, sm_100, sm_120]}}
              debug: -G
            """)
        total = self.check_instructions()
        self.assertLessEqual(set(disassembly.KINDS), set(total))
        self.assertLessEqual({f"loads.b{bits}" for bits in (8, 16, 32, 64, 128)}, set(total))
        self.assertTrue(any(r["code"] and r["code"]["spill_bytes"] for r in results))

    def test_every_shipped_kernel_agrees_with_ptxas_and_nvdisasm(self):
        experiments = sorted((harness.ROOT / "experiments").glob("*.yaml"))
        for experiment in experiments:
            # A big sweep is one kernel many times over, so each arch takes a different third.
            is_big = self.jitscope("check", experiment).stdout.count("\n") > 20
            # A call has no code figures.
            no_calls = ["--set", "variants.cublas={kernel: naive}"]
            for number, arch in enumerate(ARCHS, 1):
                part = ["--shard", f"{number}/{len(ARCHS)}"] if is_big else []
                part += no_calls if "call:" in experiment.read_text() else []
                self.build(experiment, "--set", f"arch={arch}", *part)
        self.check_instructions()
        archs = Counter(code["arch"] for _, code, _ in self.builds.values())
        self.assertLessEqual(set(ARCHS), set(archs))


if __name__ == "__main__":
    if not disassembly.find_nvdisasm():
        harness.skip_all("nvdisasm is not installed")
    harness.main()
