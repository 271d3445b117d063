/* Problems and configs, from callers and from text. */
#include "matmul/matmul.h"

#include "support/number.h"
#include "support/text.h"

static const char *const style_names[] = {"triton", "wmma", "cutlass2", "cutlass3", NULL};
static const char *const dtype_names[] = {"default", "fp16", "bf16",  "tf32", "fp32",
                                          "fp8",     "int8", "int32", NULL};
static const char *const schedule_names[] = {"cooperative", "pingpong", NULL};
static const char *const switch_names[] = {"false", "true", NULL};
static const uint32_t dtype_bytes[] = {0, 2, 2, 4, 4, 1, 1, 4};

const char *occplan_matmul_style_name(occplan_matmul_style style)
{
    return (size_t)style < G_N_ELEMENTS(style_names) ? style_names[style] : NULL;
}

const char *occplan_dtype_name(occplan_dtype dtype)
{
    return dtype && (size_t)dtype < G_N_ELEMENTS(dtype_names) ? dtype_names[dtype] : NULL;
}

static occplan_status fill_in_types(occplan_matmul *matmul, occplan_error *error)
{
    if (matmul->dtype >= OCCPLAN_INT32 || matmul->accumulate > OCCPLAN_INT32 ||
        matmul->out_dtype > OCCPLAN_INT32)
        return BAD_INPUT(error, "dtype: the operands are fp16, bf16, tf32, fp32, fp8 or int8");
    uint32_t dtype = matmul->dtype = matmul->dtype ? matmul->dtype : OCCPLAN_FP16;
    uint32_t usual = dtype == OCCPLAN_INT8 ? OCCPLAN_INT32 : OCCPLAN_FP32;
    matmul->accumulate = matmul->accumulate ? matmul->accumulate : usual;
    if (!matmul->out_dtype)
        matmul->out_dtype = dtype == OCCPLAN_FP8      ? OCCPLAN_FP16
                            : dtype_bytes[dtype] == 2 ? dtype
                                                      : usual;
    return OCCPLAN_OK;
}

occplan_status occplan_read_matmul(const occplan_gpu *gpu, const occplan_matmul *given,
                                   matmul_problem *problem, occplan_error *error)
{
    if (!gpu)
        return BAD_INPUT(error, "the GPU is NULL");
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    TRY(occplan_read_sized(&matmul, sizeof matmul, SIZE_THROUGH(occplan_matmul, unaligned), given,
                           "occplan_matmul", error));
    if (!occplan_matmul_style_name(matmul.style) || matmul.schedule > OCCPLAN_PINGPONG)
        return BAD_INPUT(error, "the style or the schedule is unknown");
    if ((matmul.m || matmul.n || matmul.k) && !(matmul.m && matmul.n && matmul.k))
        return BAD_INPUT(error, "shape: needs all of M, N and K");
    if (capped_product((uint64_t)matmul.m * matmul.n, matmul.k) == OCCPLAN_HUGE)
        return BAD_INPUT(error, "shape: M x N x K is past the limit of 2^55");
    TRY(fill_in_types(&matmul, error));
    *problem = (matmul_problem){matmul,
                                gpu,
                                &gpu->arch,
                                10 * gpu->arch.major + gpu->arch.minor,
                                dtype_bytes[matmul.dtype],
                                dtype_bytes[matmul.accumulate],
                                dtype_bytes[matmul.out_dtype],
                                NULL};
    problem->refusal = occplan_matmul_type_refusal(problem);
    return OCCPLAN_OK;
}

occplan_status occplan_check_matmul_config(const occplan_matmul_config *config,
                                           occplan_error *error)
{
    if (!config)
        return BAD_INPUT(error, "the config is NULL");
    if (config->block_m - 1 >= MATMUL_LONGEST_SIDE || config->block_n - 1 >= MATMUL_LONGEST_SIDE ||
        config->block_k - 1 >= MATMUL_LONGEST_SIDE)
        return BAD_INPUT(error, "tile: each of M, N and K must be from 1 to %d",
                         MATMUL_LONGEST_SIDE);
    if (MAX(MAX(config->num_warps, config->num_stages), MAX(config->skew, config->split_k)) >
            MATMUL_MOST_SMALL ||
        MAX(config->cluster_m, config->cluster_n) > MATMUL_MOST_SMALL)
        return BAD_INPUT(error, "warps, stages, skew, split_k and cluster must be at most %d",
                         MATMUL_MOST_SMALL);
    for (size_t i = 0; i < G_N_ELEMENTS(config->reserved); i++)
        if (config->reserved[i])
            return BAD_INPUT(error, "reserved: must be 0; is the library older than the program?");
    return OCCPLAN_OK;
}

typedef enum {
    WORD,
    COUNT,
    BYTES,
    TRIPLE,
    PAIR
} value_kind;

#define PROBLEM(key, member, kind, words)                                                          \
    {                                                                                              \
        key, false, offsetof(occplan_matmul, member), kind, words, 0, INT32_MAX                    \
    }
#define CONFIG(key, member, kind, least, most)                                                     \
    {                                                                                              \
        key, true, offsetof(occplan_matmul_config, member), kind, NULL, least, most                \
    }
static const struct setting {
    const char *key;
    bool in_config;
    size_t offset;
    value_kind kind;
    const char *const *words;
    uint32_t least, most;
} settings[] = {PROBLEM("style", style, WORD, style_names),
                PROBLEM("dtype", dtype, WORD, dtype_names),
                PROBLEM("accumulate", accumulate, WORD, dtype_names),
                PROBLEM("out_dtype", out_dtype, WORD, dtype_names),
                PROBLEM("shape", m, TRIPLE, NULL),
                PROBLEM("schedule", schedule, WORD, schedule_names),
                PROBLEM("no_c", no_c, WORD, switch_names),
                PROBLEM("unaligned", unaligned, WORD, switch_names),
                CONFIG("tile", block_m, TRIPLE, 1, MATMUL_LONGEST_SIDE),
                CONFIG("block_m", block_m, COUNT, 1, MATMUL_LONGEST_SIDE),
                CONFIG("block_n", block_n, COUNT, 1, MATMUL_LONGEST_SIDE),
                CONFIG("block_k", block_k, COUNT, 1, MATMUL_LONGEST_SIDE),
                CONFIG("warps", num_warps, COUNT, 1, MATMUL_MOST_SMALL),
                CONFIG("num_warps", num_warps, COUNT, 1, MATMUL_MOST_SMALL),
                CONFIG("stages", num_stages, COUNT, 0, MATMUL_MOST_SMALL),
                CONFIG("num_stages", num_stages, COUNT, 0, MATMUL_MOST_SMALL),
                CONFIG("skew", skew, BYTES, 0, MATMUL_MOST_SMALL),
                CONFIG("split_k", split_k, COUNT, 1, MATMUL_MOST_SMALL),
                CONFIG("cluster", cluster_m, PAIR, 1, MATMUL_MOST_SMALL),
                CONFIG("regs", regs, COUNT, 0, INT32_MAX),
                CONFIG("smem", smem, BYTES, 0, UINT32_MAX)};

static occplan_status parse_word(const struct setting *setting, const char *text, uint32_t *slot,
                                 occplan_error *error)
{
    static const char *const synonyms[][2] = {
        {"float16", "fp16"}, {"half", "fp16"}, {"f16", "fp16"}, {"bfloat16", "bf16"},
        {"float32", "fp32"}, {"f32", "fp32"},  {"1", "true"},   {"0", "false"}};
    g_autofree char *folded = occplan_fold_name(text);
    const char *word = folded;
    for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
        word = g_str_equal(folded, synonyms[i][0]) ? synonyms[i][1] : word;
    for (uint32_t i = 0; setting->words[i]; i++)
        if (g_str_equal(word, setting->words[i])) {
            *slot = i;
            return OCCPLAN_OK;
        }
    g_autofree char *known =
        g_strjoinv(", ", (char **)setting->words + (setting->words == dtype_names));
    return BAD_INPUT(error, "'%.40s' is not one of %s", text, known);
}

static occplan_status parse_sides(const struct setting *setting, const char *text, uint32_t *slots,
                                  occplan_error *error)
{
    uint32_t sides[3];
    TRY(occplan_parse_dims(text, sides, error));
    size_t given = 1;
    for (const char *c = text; *c; c++)
        given += !g_ascii_isdigit(*c) && !g_ascii_isspace(*c) && ((guchar)*c & 0xc0) != 0x80;
    if (setting->kind == TRIPLE ? given < 3 : sides[2] != 1)
        return BAD_INPUT(error, "'%.40s' is not %s", text,
                         setting->kind == TRIPLE ? "MxNxK" : "M, MxN or MxNx1");
    if (MAX(sides[0], MAX(sides[1], sides[2])) > setting->most)
        return BAD_INPUT(error, "'%.40s' has a side over %u", text, setting->most);
    memcpy(slots, sides, (setting->kind == TRIPLE ? 3 : 2) * sizeof *sides);
    return OCCPLAN_OK;
}

static occplan_status parse_setting(const struct setting *setting, const char *text, uint32_t *slot,
                                    occplan_error *error)
{
    uint64_t number = 0;
    if (setting->kind == WORD)
        return parse_word(setting, text, slot, error);
    if (setting->kind == TRIPLE || setting->kind == PAIR)
        return parse_sides(setting, text, slot, error);
    TRY(setting->kind == BYTES
            ? occplan_parse_size(text, &number, error)
            : occplan_parse_count(text, setting->least, setting->most, &number, error));
    if (number > setting->most)
        return BAD_INPUT(error, "'%.40s' is over %u", text, setting->most);
    *slot = (uint32_t)number;
    return OCCPLAN_OK;
}

occplan_status occplan_matmul_set(occplan_matmul *matmul, occplan_matmul_config *config,
                                  const char *key, const char *value, occplan_error *error)
{
    if (!key || !value)
        return BAD_INPUT(error, "the key or the value is NULL");
    g_autofree char *name = g_strdelimit(g_strdup(key), "-", '_');
    const char *keys[G_N_ELEMENTS(settings) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const struct setting *setting = &settings[i];
        if (!g_str_equal(name, keys[i] = setting->key))
            continue;
        if (setting->in_config ? !config
                               : !matmul || matmul->size < SIZE_THROUGH(occplan_matmul, unaligned))
            return BAD_INPUT(error, "%s belongs to the %s", name,
                             setting->in_config ? "config" : "problem");
        return parse_setting(
            setting, value,
            (uint32_t *)((setting->in_config ? (char *)config : (char *)matmul) + setting->offset),
            error);
    }
    g_autofree char *suggestion = occplan_suggestion(key, keys);
    return BAD_INPUT(error, "unknown key '%.40s'%s", key, suggestion);
}
