"""A kernel's figures worked out from nvdisasm's text, to check jitscope's reading of the bits."""

import os
import re
import shutil
import struct
import subprocess
from collections import Counter
from itertools import islice

from harness import ROOT

KINDS = {
    "fp16": r"H(ADD|MUL|FMA|SET|SETP|MNMX)2(_32I)?|VHMNMX",
    "fp32": r"U?F(ADD|MUL|FMA|HADD|HFMA|MNMX|SET|SETP|SWZADD)[23]?",
    "fp64": r"D(ADD|MUL|FMA|SETP)",
    "integer": r"U?(V?I(ADD|MNMX|ADDMNMX)3?|I(MAD|MUL|SETP|ABS|DP)|LEA|LOP3|SHF|SGXT|BMSK|FLO|BREV"
    r"|POPC|VABSDIFF4?)",
    "special": r"MUFU",
    "tensor": r"[HIDBQO]G?MMA|UTC[HIQO]MMA",
    "conversions": r"U?([FI]2[FI]P?|FRND)",
    "branches": r"BRA|BRXU?|JMP|JMXU?|CALL|RET",
    "barriers": r"BAR|SYNCS|UCGABAR_\w+",
    "fma": r"U?FH?FMA2?|DFMA",
    "calls": r"CALL",
    "exact_divisions": r"FCHK",
    "atomics": r"ATOM[GS]?|REDG?",
    "shared_loads": r"LDSM?",
    "shared_stores": r"STSM?",
    "local_loads": r"LDL",
    "local_stores": r"STL",
}
ACCESSES = {"LD": "loads", "LDG": "loads", "LDGSTS": "loads", "ST": "stores", "STG": "stores"}
FUNCTIONS = {"EX2": "exp2", "LG2": "log2", "RSQ": "rsqrt"}


def find_nvdisasm():
    folders = [ROOT / ".deps/nvidia/cu13/bin", *os.get_exec_path(), "/usr/local/cuda/bin"]
    return shutil.which("nvdisasm", path=os.pathsep.join(map(str, folders)))


def code_sections(cubin, kernels):
    """The bytes of these kernels' sections, and of the sections that those refer to."""
    table, count, names_index = struct.unpack_from("<40xQ12xHH", cubin)
    headers = [struct.unpack_from("<II16xQQII", cubin, table + 64 * i) for i in range(count)]
    contents = [cubin[offset : offset + size] for _, _, offset, size, _, _ in headers]
    names = [contents[names_index][header[0] :].partition(b"\0")[0].decode() for header in headers]
    symbols = contents[names.index(".symtab")]
    reached = [names.index(f".text.{kernel}") for kernel in kernels]
    for index in reached:
        for prefix, form in ((".rel", "<12xI"), (".rela", "<12xI8x")):
            if prefix + names[index] not in names:
                continue
            for (symbol,) in struct.iter_unpack(form, contents[names.index(prefix + names[index])]):
                (section,) = struct.unpack_from("<6xH", symbols, 24 * symbol)
                if names[section].startswith(".text.") and section not in reached:
                    reached.append(section)
    return [contents[index] for index in reached]


def disassemble(arch, sections, folder):
    """Each section's instructions without the padding. One call serves all: nvdisasm is slow."""
    sections = list(dict.fromkeys(sections))
    path = folder / "sections.bin"
    path.write_bytes(b"".join(sections))
    command = [find_nvdisasm(), "--no-dataflow", "--binary", arch.replace("sm_", "SM"), path]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    lines = iter(re.findall(r"^\s+/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;", text, re.MULTILINE))
    found = {}
    for section in sections:
        own = list(islice(lines, len(section) // 16))
        while own[-1][1] == "NOP":
            own.pop()
        if own[-1][1] == f"BRA {int(own[-1][0], 16):#x}":
            own.pop()
        found[section] = [instruction for _, instruction in own]
    return found


def kinds_of(instruction):
    if instruction.startswith(("@!PT ", "@!UPT ")):
        return
    opcode, _, operands = re.sub(r"^@\S+ ", "", instruction).partition(" ")
    name, *modifiers = opcode.split(".")
    is_product = name in ("IMAD", "HFMA2") and not {"WIDE", "HI"} & set(modifiers)
    if is_product and re.match(r"\w+, -?RZ\b", operands):
        return
    yield from (kind for kind, pattern in KINDS.items() if re.fullmatch(pattern, name))
    if name == "F2F" and modifiers[-2:] == ["F64", "F32"]:
        yield "promotions"
    if name == "MUFU":
        function = modifiers[0].removesuffix("64H")
        yield "approximations." + FUNCTIONS.get(function, function.lower())
    if name == "LDG" and "CONSTANT" in modifiers:
        yield "readonly_loads"
    if name in ACCESSES:
        width = re.search(r"\.[US]?(8|16|64|128|256)\b", opcode)
        yield f"{ACCESSES[name]}.b{width[1] if width else 32}"


def mix_of(instructions):
    return dict(Counter(kind for instruction in instructions for kind in kinds_of(instruction)))


def flattened(mix):
    """jitscope's `mix` in the form that mix_of gives."""
    flat = {}
    for name, value in mix.items():
        parts = value if isinstance(value, dict) else {None: value}
        flat |= {f"{name}.{part}" if part else name: n for part, n in parts.items() if n}
    return flat
