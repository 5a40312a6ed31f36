"""A kernel's figures worked out from nvdisasm's text, to check jitscope's reading of the bits."""

import re
from collections import Counter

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


def sections(text):
    """Each code section's instructions by its function's symbol, without the padding."""
    found = {}
    for part in re.split(r"\.section\s+\.text\.", text)[1:]:
        lines = re.findall(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;|^(\.L\w+):", part, re.MULTILINE)
        while lines and (lines[-1][1] or lines[-1][0] == "NOP"):
            lines.pop()
        if len(lines) > 1 and lines[-1][0] == f"BRA `({lines[-2][1]})":
            lines.pop()
        found[part.partition(",")[0]] = [instruction for instruction, _ in lines if instruction]
    return found


def reachable(functions, kernels):
    """The instructions of these kernels and of the sections that they name."""
    names = list(dict.fromkeys(kernels))
    for name in names:
        words = dict.fromkeys(re.findall(r"[\w$]+", " ".join(functions[name])))
        names += [word for word in words if word in functions and word not in names]
    return [instruction for name in names for instruction in functions[name]]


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
