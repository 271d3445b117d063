#include "readers/binaries/sass.h"

enum {
    ALWAYS = 7, /* the predicate PT */
    ADDRESS_BANK = 4,
    FIRST_SPLIT_TARGET_SM = 90,
    FIRST_MEMORY_OPCODE = 0x17c
};

static uint64_t word_at(const sass_code *code, uint32_t at)
{
    uint64_t word;
    memcpy(&word, code->code.data + at, sizeof word);
    return GUINT64_FROM_LE(word);
}

static uint64_t bits(uint64_t word, int first, int count)
{
    return word >> first & ((UINT64_C(1) << count) - 1);
}

static int64_t signed_bits(uint64_t word, int first, int count)
{
    return (int64_t)bits(word, first, count) - (int64_t)(bits(word, first + count - 1, 1) << count);
}

/* By the low nine bits; the next three give the kinds of the operands. From FIRST_MEMORY_OPCODE on,
 * one that is not listed counts as a store, so that a new chip's kernels are not taken for stubs.
 */
static const uint8_t wide_ops[512] = {
    [0x03b] = OP_SHARED,          /* LDSM */
    [0x044] = OP_SHARED,          /* STSM */
    [0x143] = OP_CALL_ABSOLUTE,   /* CALL.ABS */
    [0x144] = OP_CALL_RELATIVE,   /* CALL.REL */
    [0x147] = OP_BRANCH,          /* BRA */
    [0x149] = OP_BRANCH_ANYWHERE, /* BRX */
    [0x14a] = OP_BRANCH_ANYWHERE, /* JMP */
    [0x14c] = OP_BRANCH_ANYWHERE, /* JMX */
    [0x14d] = OP_EXIT,            /* EXIT */
    [0x150] = OP_RETURN,          /* RET */
    [0x158] = OP_BRANCH_ANYWHERE, /* BRXU */
    [0x159] = OP_BRANCH_ANYWHERE, /* JMXU */
    [0x15c] = OP_TRAP,            /* BPT */
    [0x15d] = OP_SLEEP,           /* NANOSLEEP */
    [0x17e] = OP_LOAD,            /* LDG of 32 bytes */
    [0x180] = OP_LOAD_GENERIC,    /* LD */
    [0x181] = OP_LOAD,            /* LDG */
    [0x182] = OP_LOAD_CONSTANT,   /* LDC */
    [0x183] = OP_LOAD_LOCAL,      /* LDL */
    [0x184] = OP_SHARED,          /* LDS */
    [0x185] = OP_STORE_GENERIC,   /* ST */
    [0x187] = OP_STORE_LOCAL,     /* STL */
    [0x188] = OP_SHARED,          /* STS */
    [0x189] = OP_HARMLESS,        /* SHFL */
    [0x18a] = OP_ATOMIC_GENERIC,  /* ATOM */
    [0x18b] = OP_ATOMIC_GENERIC,  /* ATOM.CAS */
    [0x18c] = OP_SHARED,          /* ATOMS */
    [0x18d] = OP_SHARED,          /* ATOMS.CAS */
    [0x18f] = OP_NO_RESULT,       /* CCTL */
    [0x192] = OP_NO_RESULT,       /* MEMBAR */
    [0x1a1] = OP_HARMLESS,        /* MATCH */
    [0x1a2] = OP_ATOMIC_GENERIC,  /* ATOM of floats */
    [0x1a7] = OP_SHARED,          /* SYNCS */
    [0x1aa] = OP_HARMLESS,        /* QSPC */
    [0x1ab] = OP_NO_RESULT,       /* ERRBAR */
    [0x1ac] = OP_NO_RESULT,       /* LDCU */
    [0x1ae] = OP_SHARED,          /* LDGSTS */
    [0x1af] = OP_NO_RESULT,       /* LDGDEPBAR */
    [0x1b0] = OP_SHARED,          /* ARRIVES */
    [0x1b1] = OP_SHARED,          /* SYNCS */
    [0x1b2] = OP_SHARED,          /* SYNCS */
    [0x1b4] = OP_BULK_COPY,       /* UTMALDG */
    [0x1b5] = OP_BULK_COPY,       /* UTMASTG */
    [0x1b6] = OP_BULK_COPY,       /* UTMAREDG */
    [0x1b7] = OP_NO_RESULT,       /* UTMACMDFLUSH */
    [0x1b9] = OP_NO_RESULT,       /* UTMACCTL */
    [0x1ba] = OP_BULK_COPY,       /* UBLKCP */
    [0x1bb] = OP_BULK_COPY,       /* UBLKRED */
    [0x1c2] = OP_NO_RESULT,       /* R2UR */
    [0x1c3] = OP_NO_RESULT,       /* S2UR */
    [0x1c4] = OP_NO_RESULT,       /* REDUX */
    [0x1c6] = OP_NO_RESULT,       /* FENCE */
    [0x1c7] = OP_NO_RESULT,       /* UCGABAR */
    [0x1c8] = OP_NO_RESULT,       /* USETMAXREG */
    [0x1e3] = OP_TAKE_TMEM,       /* UTCATOMSWS */
};

static sass_op wide_op(uint64_t word)
{
    uint64_t opcode = bits(word, 0, 9);
    return wide_ops[opcode] || opcode < FIRST_MEMORY_OPCODE ? wide_ops[opcode] : OP_STORE;
}

/* By the top 16 bits. */
static const struct {
    uint16_t mask, opcode;
    sass_op op;
} narrow_ops[] = {
    {0xfff8, 0xef48, OP_SHARED},          /* LDS */
    {0xfff8, 0xef58, OP_SHARED},          /* STS */
    {0xfff8, 0xeed0, OP_LOAD},            /* LDG */
    {0xfff8, 0xeed8, OP_STORE},           /* STG */
    {0xe000, 0x8000, OP_LOAD_GENERIC},    /* LD */
    {0xe000, 0xa000, OP_STORE_GENERIC},   /* ST */
    {0xfff0, 0xe240, OP_BRANCH},          /* BRA */
    {0xfff8, 0xf0f8, OP_REJOIN},          /* SYNC */
    {0xfff0, 0xe290, OP_SET_REJOIN},      /* SSY */
    {0xffe0, 0xe2a0, OP_SET_REJOIN},      /* PBK, PCNT */
    {0xffe0, 0xe340, OP_REJOIN},          /* BRK, CONT */
    {0xfff0, 0xe200, OP_CALL_REGISTER},   /* JMX */
    {0xfff0, 0xe210, OP_BRANCH_ANYWHERE}, /* JMP */
    {0xfff0, 0xe220, OP_CALL_ABSOLUTE},   /* JCAL */
    {0xfff0, 0xe250, OP_BRANCH_ANYWHERE}, /* BRX */
    {0xfff0, 0xe260, OP_CALL_RELATIVE},   /* CAL */
    {0xfff0, 0xe300, OP_EXIT},            /* EXIT */
    {0xfff0, 0xe320, OP_RETURN},          /* RET */
    {0xfff0, 0xe3a0, OP_TRAP},            /* BPT */
    {0xfff8, 0xef90, OP_LOAD_CONSTANT},   /* LDC */
    {0xfff8, 0xeec8, OP_LOAD},            /* LDG */
    {0xff00, 0xec00, OP_SHARED},          /* ATOMS */
    {0xff80, 0xee00, OP_SHARED},          /* ATOMS.CAS */
    {0xff00, 0xed00, OP_ATOMIC_GENERIC},  /* ATOM */
    {0xfff0, 0xeef0, OP_ATOMIC_GENERIC},  /* ATOM.CAS */
    {0xfe00, 0xea00, OP_STORE},           /* RED, and those for surfaces */
};

static sass_op narrow_op(uint64_t word, uint32_t at)
{
    uint64_t top = word >> 48;
    /* Every fourth word schedules the next three. */
    for (size_t i = 0; at % 32 && top >= 0x8000 && i < G_N_ELEMENTS(narrow_ops); i++)
        if ((top & narrow_ops[i].mask) == narrow_ops[i].opcode)
            return narrow_ops[i].op;
    return OP_OTHER;
}

bool occplan_sass_skip(const sass_code *code, uint32_t *at, uint32_t end, uint32_t *traits)
{
    static const uint8_t traits_of[OP_COUNT] = {[OP_LOAD] = TRAIT_LOADS,
                                                [OP_LOAD_GENERIC] = TRAIT_LOADS | TRAIT_GENERIC,
                                                [OP_STORE_GENERIC] = TRAIT_GENERIC,
                                                [OP_ATOMIC_GENERIC] = TRAIT_GENERIC,
                                                [OP_SHARED] = TRAIT_SHARED,
                                                [OP_BULK_COPY] = TRAIT_SHARED};
    uint32_t width = sass_width(code);
    uint32_t seen = 0;
    uint32_t here = *at;
    for (; here + width <= end; here += width) {
        uint64_t word = word_at(code, here);
        sass_op op = width == 16 ? wide_op(word) : narrow_op(word, here);
        seen |= traits_of[op];
        if (op >= FIRST_STEP_OP)
            break;
    }
    *traits |= seen;
    *at = here;
    return here + width <= end;
}

static int32_t wide_slot(uint64_t low)
{
    if (bits(low, 54, 5) != ADDRESS_BANK)
        return -1;
    if (bits(low, 0, 12) == 0x7ac) /* LDCU */
        return (int32_t)bits(low, 37, 16);
    uint64_t operands = bits(low, 9, 3);
    return operands == 3 || operands == 5 ? (int32_t)bits(low, 38, 16) : -1;
}

static void decode_wide_move(uint64_t low, uint64_t high, sass_instruction *i)
{
    i->number = (int64_t)(low >> 32);
    switch (bits(low, 0, 12)) {
    case 0x802: /* MOV */
        i->op = OP_SET;
        break;
    case 0x424: /* IMAD.MOV */
    case 0x431: /* HFMA2 */
    case 0x435:
        i->op = i->source == ZERO_REGISTER && bits(high, 0, 8) == ZERO_REGISTER ? OP_SET : OP_OTHER;
        break;
    case 0x882: /* UMOV */
        i->op = OP_SET_UNIFORM;
        break;
    case 0x202: /* MOV */
        i->source = (uint8_t)bits(low, 32, 8);
        i->op = i->source == ZERO_REGISTER ? OP_SET : OP_COPY;
        i->number = 0;
        break;
    case 0x210: /* IADD3 */
    case 0x810:
    case 0xa10:
    case 0x235: /* IADD */
    case 0x835:
    case 0x836: /* VIADD */
        i->op = OP_COPY;
        break;
    default:
        /* Those of the uniform data path, and comparisons. */
        i->op = bits(low, 7, 2) == 1 || bits(low, 0, 9) == 0x00c || bits(low, 6, 3) == 5
                    ? OP_NO_RESULT
                    : OP_OTHER;
    }
}

static sass_instruction decode_wide(const sass_code *code, uint32_t at)
{
    static const int64_t store_widths[] = {1, 1, 2, 2, 4, 8, 16, 32};
    uint64_t low = word_at(code, at);
    uint64_t high = word_at(code, at + 8);
    sass_instruction i = {.op = wide_op(low),
                          .conditional = bits(low, 12, 4) != ALWAYS,
                          .result = (uint8_t)bits(low, 16, 8),
                          .source = (uint8_t)bits(low, 24, 8),
                          .slot = wide_slot(low)};
    bool immediate = bits(low, 9, 3) == 4;
    if (i.op == OP_OTHER) {
        decode_wide_move(low, high, &i);
    } else if (i.op == OP_LOAD_LOCAL) {
        i.number = store_widths[bits(high, 9, 3)];
    } else if (i.op == OP_STORE_LOCAL) {
        i.number = store_widths[bits(high, 9, 3)];
        i.result = (uint8_t)bits(low, 32, 8);
    } else if (i.op == OP_TAKE_TMEM) {
        i.op = immediate ? OP_FREE_TMEM : OP_TAKE_TMEM;
        i.source = (uint8_t)bits(low, 32, 8);
    } else if ((i.op == OP_CALL_ABSOLUTE || i.op == OP_CALL_RELATIVE) && !immediate) {
        i.op = OP_CALL_REGISTER;
    } else if (i.op >= OP_BRANCH && i.op <= OP_RETURN) {
        int64_t words = signed_bits(low, 34, 30);
        if (code->sm >= FIRST_SPLIT_TARGET_SM)
            words = words * 256 + i.result;
        i.number = at + 16 + 4 * words;
        /* A second predicate, a uniform one, or a test for divergence. */
        i.conditional |= bits(high, 23, 4) != ALWAYS;
        i.conditional |= i.op == OP_BRANCH && (!immediate || bits(low, 32, 2) > 1);
    }
    return i;
}

static void decode_narrow_move(uint64_t word, sass_instruction *i)
{
    uint64_t opcode = word >> 48 & 0xfff8;
    if (opcode == 0x4c98 && bits(word, 34, 5) == ADDRESS_BANK) { /* MOV of a constant */
        i->slot = 4 * (int32_t)bits(word, 20, 14);
    } else if (opcode >> 4 == 0x010) { /* MOV32I */
        i->op = OP_SET;
        i->number = (int64_t)bits(word, 20, 32);
    } else if (opcode == 0x5c98) { /* MOV */
        i->source = (uint8_t)bits(word, 20, 8);
        i->op = i->source == ZERO_REGISTER ? OP_SET : OP_COPY;
        i->number = 0;
    } else if (opcode == 0x5c10 || opcode == 0x4c10 || opcode == 0x3810 || opcode >> 9 == 0x0e) {
        i->op = OP_COPY; /* IADD, IADD32I */
    } else if (opcode >> 4 == 0xe27 || opcode == 0x50b0 || opcode == 0xef50) {
        i->op = OP_NO_RESULT; /* PRET, NOP, STL */
    }
}

static sass_instruction decode_narrow(const sass_code *code, uint32_t at)
{
    enum {
        ANY_FLAGS = 0xf
    };
    uint64_t word = word_at(code, at);
    sass_instruction i = {.op = at % 32 ? narrow_op(word, at) : OP_NO_RESULT,
                          .result = (uint8_t)bits(word, 0, 8),
                          .source = (uint8_t)bits(word, 8, 8),
                          .number = at + 8 + signed_bits(word, 20, 24),
                          .slot = -1};
    if (i.op == OP_BRANCH || i.op == OP_REJOIN || i.op == OP_EXIT || i.op == OP_RETURN ||
        i.op == OP_CALL_REGISTER)
        i.conditional = bits(word, 16, 4) != ALWAYS || bits(word, 0, 5) != ANY_FLAGS;
    else if (i.op == OP_LOAD_CONSTANT && bits(word, 36, 5) == ADDRESS_BANK)
        i.slot = (int32_t)bits(word, 20, 16);
    else if (i.op == OP_OTHER)
        decode_narrow_move(word, &i);
    return i;
}

sass_instruction occplan_sass_decode(const sass_code *code, uint32_t at)
{
    return code->sm >= FIRST_WIDE_SM ? decode_wide(code, at) : decode_narrow(code, at);
}
