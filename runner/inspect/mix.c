#include "inspect/mix.h"

#include "inspect/sass.h"

enum kind {
    OTHER,
    FP16,
    FP16_FMA,
    FP32,
    FP32_FMA,
    FP64,
    FP64_FMA,
    INTEGER,
    INTEGER_FMA,
    SPECIAL,
    TENSOR,
    CONVERSION,
    WIDE_CONVERSION,
    DIVISION_CHECK,
    BRANCH,
    CALL,
    BARRIER,
    ATOMIC,
    LOAD,
    LOAD_256,
    ASYNC_LOAD,
    STORE,
    STORE_256,
    SHARED_LOAD,
    SHARED_STORE,
    LOCAL_LOAD,
    LOCAL_STORE,
};

/* By an instruction's low 9 bits; the 3 above them only say where its operands come from. */
static const enum kind kinds[512] = {
    [0x009] = FP32,                 /* FMNMX */
    [0x00a] = FP32,                 /* FSET */
    [0x00b] = FP32,                 /* FSETP */
    [0x00c] = INTEGER,              /* ISETP */
    [0x00f ... 0x015] = INTEGER,    /* VIMNMX3 IADD3 LEA LOP3 IABS VABSDIFF VABSDIFF4 */
    [0x017 ... 0x01b] = INTEGER,    /* IMNMX SHF SGXT BMSK */
    [0x020 ... 0x022] = FP32,       /* FMUL FADD FSWZADD */
    [0x023] = FP32_FMA,             /* FFMA */
    [0x024] = INTEGER_FMA,          /* IMAD */
    [0x025 ... 0x027] = INTEGER,    /* IMAD.WIDE IDP IMAD.HI */
    [0x028 ... 0x02a] = FP64,       /* DMUL DADD DSETP */
    [0x02b] = FP64_FMA,             /* DFMA */
    [0x030] = FP16,                 /* HADD2 */
    [0x031] = FP16_FMA,             /* HFMA2 */
    [0x032 ... 0x034] = FP16,       /* HMUL2 HSET2 HSETP2 */
    [0x035 ... 0x036] = INTEGER,    /* IADD VIADD */
    [0x037] = TENSOR,               /* IMMA */
    [0x038 ... 0x039] = CONVERSION, /* I2I I2IP */
    [0x03b] = SHARED_LOAD,          /* LDSM */
    [0x03c ... 0x03d] = TENSOR,     /* HMMA BMMA */
    [0x03e] = CONVERSION,           /* F2FP */
    [0x03f] = TENSOR,               /* DMMA */
    [0x040] = FP16,                 /* HMNMX2 */
    [0x043] = CONVERSION,           /* F2IP */
    [0x044] = SHARED_STORE,         /* STSM */
    [0x045] = CONVERSION,           /* I2FP */
    [0x046] = INTEGER,              /* VIADDMNMX */
    [0x047] = FP16,                 /* VHMNMX */
    [0x048 ... 0x04a] = INTEGER,    /* VIMNMX UVIADD UVIMNMX */
    [0x04b] = FP32,                 /* FADD2 */
    [0x04d] = INTEGER,              /* UIABS */
    [0x04e ... 0x04f] = CONVERSION, /* UI2I UI2IP */
    [0x050] = FP32,                 /* UFMNMX */
    [0x052 ... 0x054] = FP32,       /* UFSET UFSETP UFADD */
    [0x055] = FP32_FMA,             /* UFFMA */
    [0x056] = FP32,                 /* UFMUL */
    [0x059 ... 0x05e] = CONVERSION, /* UF2IP UI2F UF2F UF2I UFRND UI2FP */
    [0x076] = FP32,                 /* FMNMX3 */
    [0x07a] = TENSOR,               /* QMMA */
    [0x07f] = TENSOR,               /* OMMA */
    [0x085] = INTEGER,              /* UIMNMX */
    [0x08c] = INTEGER,              /* UISETP */
    [0x090 ... 0x092] = INTEGER,    /* UIADD3 ULEA ULOP3 */
    [0x097 ... 0x09b] = INTEGER,    /* UIADD3.64 USHF USGXT UBMSK */
    [0x0a4 ... 0x0a6] = INTEGER,    /* UIMAD */
    [0x0ba] = CONVERSION,           /* UF2FP */
    [0x0bd ... 0x0bf] = INTEGER,    /* UFLO UBREV UPOPC */
    [0x100 ... 0x101] = INTEGER,    /* FLO BREV */
    [0x102] = DIVISION_CHECK,       /* FCHK */
    [0x104 ... 0x107] = CONVERSION, /* F2F F2I I2F FRND */
    [0x108] = SPECIAL,              /* MUFU */
    [0x109] = INTEGER,              /* POPC */
    [0x110] = WIDE_CONVERSION,      /* F2F with 64 bits */
    [0x111 ... 0x113] = CONVERSION, /* F2I I2F FRND with 64 bits */
    [0x11d] = BARRIER,              /* BAR */
    [0x143 ... 0x144] = CALL,       /* CALL */
    [0x147] = BRANCH,               /* BRA */
    [0x149 ... 0x14a] = BRANCH,     /* BRX JMP */
    [0x14c] = BRANCH,               /* JMX */
    [0x150] = BRANCH,               /* RET */
    [0x158 ... 0x159] = BRANCH,     /* BRXU JMXU */
    [0x17e] = LOAD_256,             /* LDG.256 */
    [0x17f] = STORE_256,            /* STG.256 */
    [0x180 ... 0x181] = LOAD,       /* LD LDG */
    [0x183] = LOCAL_LOAD,           /* LDL */
    [0x184] = SHARED_LOAD,          /* LDS */
    [0x185 ... 0x186] = STORE,      /* ST STG */
    [0x187] = LOCAL_STORE,          /* STL */
    [0x188] = SHARED_STORE,         /* STS */
    [0x18a ... 0x18e] = ATOMIC,     /* ATOM ATOMS RED REDG */
    [0x1a2 ... 0x1a3] = ATOMIC,     /* ATOM ATOMG */
    [0x1a6] = ATOMIC,               /* REDG */
    [0x1a7] = BARRIER,              /* SYNCS */
    [0x1a8 ... 0x1a9] = ATOMIC,     /* ATOMG */
    [0x1ae] = ASYNC_LOAD,           /* LDGSTS */
    [0x1b1 ... 0x1b2] = BARRIER,    /* SYNCS */
    [0x1c7] = BARRIER,              /* UCGABAR_ARV UCGABAR_WAIT */
    [0x1ea] = TENSOR,               /* UTCHMMA UTCIMMA UTCQMMA UTCOMMA */
    [0x1f0 ... 0x1f3] = TENSOR,     /* HGMMA IGMMA BGMMA QGMMA */
};

/* Opcodes that mean something else on some architectures. */
static const struct {
    uint64_t operation;
    int first_arch, last_arch;
    enum kind kind;
} exceptions[] = {
    {0x035, 80, 90, FP16_FMA},   /* HFMA2.MMA */
    {0x036, 70, 75, TENSOR},     /* HMMA.884 */
    {0x049, 100, 110, FP32_FMA}, /* FFMA2 */
    {0x04a, 100, 110, FP32},     /* FMUL2 */
};

static enum kind kind_of(const char *instruction, int arch) {
    enum { NEVER = 0xf, ZERO_REGISTER = 0xff };
    if (sass_bits(instruction, 12, 4) == NEVER)
        return OTHER;
    uint64_t operation = sass_bits(instruction, 0, 9);
    enum kind kind = kinds[operation];
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (exceptions[i].operation == operation && arch >= exceptions[i].first_arch &&
            arch <= exceptions[i].last_arch)
            kind = exceptions[i].kind;
    /* ptxas spreads moves over idle units by writing them as 0 * 0 + x. */
    bool is_move =
        (kind == FP16_FMA || kind == INTEGER_FMA) && sass_bits(instruction, 24, 8) == ZERO_REGISTER;
    return is_move ? OTHER : kind;
}

/* Sizes 0 to 3 are 8 and 16 bits, without and with a sign. */
static void add_width(struct widths *widths, uint64_t size) {
    int64_t *const by_size[] = {&widths->b8,  &widths->b8,  &widths->b16,  &widths->b16,
                                &widths->b32, &widths->b64, &widths->b128, &widths->b128};
    ++*by_size[size & 7];
}

static void add_approximation(struct approximations *to, const char *instruction) {
    int64_t *const by_function[] = {&to->cos,   &to->sin, &to->exp2,  &to->log2, &to->rcp,
                                    &to->rsqrt, &to->rcp, &to->rsqrt, &to->sqrt, &to->tanh};
    uint64_t function = sass_bits(instruction, 74, 4);
    if (function < COUNT_OF(by_function))
        ++*by_function[function];
}

static bool is_promotion(const char *instruction) {
    enum { F32 = 2, F64 = 3 };
    return sass_bits(instruction, 75, 3) == F64 && sass_bits(instruction, 84, 3) == F32;
}

/* LDG.CONSTANT, which is what ld.global.nc becomes. */
static bool is_readonly_load(const char *instruction, int arch) {
    enum { OPERATION_LDG = 0x181 };
    uint64_t operation = sass_bits(instruction, 0, 9);
    return (operation == OPERATION_LDG || kinds[operation] == LOAD_256) &&
           (arch < 80 ? sass_bits(instruction, 79, 2) == 0 : sass_bits(instruction, 77, 4) == 4);
}

static void add_instruction(struct mix *mix, const char *instruction, int arch) {
    enum kind kind = kind_of(instruction, arch);
    uint64_t size = sass_bits(instruction, 73, 3);
    switch (kind) {
    case OTHER: break;
    case FP16:
    case FP16_FMA: mix->fp16++; break;
    case FP32:
    case FP32_FMA: mix->fp32++; break;
    case FP64:
    case FP64_FMA: mix->fp64++; break;
    case INTEGER:
    case INTEGER_FMA: mix->integer++; break;
    case CONVERSION:
    case WIDE_CONVERSION: mix->conversions++; break;
    case BRANCH:
    case CALL: mix->branches++; break;
    case SPECIAL:
        mix->special++;
        add_approximation(&mix->approximations, instruction);
        break;
    case TENSOR: mix->tensor++; break;
    case DIVISION_CHECK: mix->exact_divisions++; break;
    case BARRIER: mix->barriers++; break;
    case ATOMIC: mix->atomics++; break;
    case LOAD: add_width(&mix->loads, size); break;
    case ASYNC_LOAD: add_width(&mix->loads, arch < 100 ? size : 4 + size / 2); break;
    case LOAD_256: mix->loads.b256++; break;
    case STORE: add_width(&mix->stores, size); break;
    case STORE_256: mix->stores.b256++; break;
    case SHARED_LOAD: mix->shared_loads++; break;
    case SHARED_STORE: mix->shared_stores++; break;
    case LOCAL_LOAD: mix->local_loads++; break;
    case LOCAL_STORE: mix->local_stores++; break;
    }
    mix->fma += kind == FP32_FMA || kind == FP64_FMA;
    mix->readonly_loads += kind != OTHER && is_readonly_load(instruction, arch);
    mix->calls += kind == CALL;
    mix->promotions += kind == WIDE_CONVERSION && is_promotion(instruction);
}

void mix_add(struct mix *mix, struct blob code, int arch) {
    for (size_t at = 0; at + SASS_BYTES <= code.size; at += SASS_BYTES)
        add_instruction(mix, code.data + at, arch);
}
