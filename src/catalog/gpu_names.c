/* Finding a GPU by what people and drivers call it. */
#include "catalog/catalog.h"

#include "support/names.h"

#include <string.h>

enum {
    SHORTEST_MISSPELT_WORD = 3
};

const char *occplan_skip_word(const char *text, const char *word)
{
    if (g_ascii_tolower(*text) != *word || g_ascii_strncasecmp(text, word, strlen(word)) != 0)
        return text;
    return text + strlen(word) + strspn(text + strlen(word), " -_");
}

static const char *without_brand(const char *name)
{
    while (*name == ' ')
        name++;
    return occplan_skip_word(occplan_skip_word(occplan_skip_word(name, "nvidia"), "geforce"),
                             "tesla");
}

static bool is_ignored(char c)
{
    return c && (unsigned char)c < 0x80 && !g_ascii_isalnum(c);
}

/* Without allocating: the command compares hundreds of names on its way to every answer. */
static bool same_name(const char *a, const char *b)
{
    for (b = without_brand(b);; a++, b++) {
        while (is_ignored(*a))
            a++;
        while (is_ignored(*b))
            b++;
        if (g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return false;
        if (!*a)
            return true;
    }
}

const occplan_gpu_info *occplan_catalog_gpu(const occplan_catalog *catalog, const char *name)
{
    name = without_brand(name);
    const occplan_gpu_info *by_alias = NULL;
    const occplan_gpu_info *entry = NULL;
    for (size_t i = 0; (entry = occplan_catalog_gpu_at(catalog, i)); i++) {
        if (same_name(name, entry->id) || same_name(name, entry->name))
            return entry;
        for (size_t j = 0; !by_alias && entry->aliases[j]; j++)
            if (same_name(name, entry->aliases[j]))
                by_alias = entry;
        /* No built-in alias is another entry's name, so the rest need not be looked at. */
        if (by_alias && !catalog)
            break;
    }
    return by_alias;
}

/* Its runs of letters and its runs of digits, in lower case. */
static GPtrArray *words_of(const char *name)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = without_brand(name); *at;) {
        size_t length =
            strspn(at, g_ascii_isdigit(*at) ? G_CSET_DIGITS : G_CSET_a_2_z G_CSET_A_2_Z);
        if (length)
            g_ptr_array_add(words, g_ascii_strdown(at, (gssize)length));
        at += MAX(length, 1);
    }
    return words;
}

/* One word is misspelt. Another number, a short word such as the A of A100, or one word more or
 * less would be another chip. */
static bool is_misspelling(const GPtrArray *typed, const char *name)
{
    g_autoptr(GPtrArray) words = words_of(name);
    size_t misspelt = 0;
    for (size_t i = 0; words->len == typed->len && i < words->len; i++) {
        const char *word = words->pdata[i];
        if (g_str_equal(word, typed->pdata[i]))
            continue;
        if (g_ascii_isdigit(*word) || strlen(word) < SHORTEST_MISSPELT_WORD)
            return false;
        g_autofree char *near = occplan_near_names(typed->pdata[i], (const char *[]){word, NULL});
        if (!near)
            return false;
        misspelt++;
    }
    return misspelt == 1;
}

static occplan_status unknown_gpu(const occplan_catalog *catalog, const char *name,
                                  occplan_error *error)
{
    uint32_t major = 0;
    uint32_t minor = 0;
    if (occplan_parse_arch_name(name, &major, &minor) &&
        occplan_catalog_arch(catalog, major, minor))
        return BAD_INPUT(error, "'%.60s' is an architecture, not a GPU; give it as arch", name);
    g_autoptr(GPtrArray) typed = words_of(name);
    const occplan_gpu_info *entry = NULL;
    for (size_t i = 0; error && (entry = occplan_catalog_gpu_at(catalog, i)); i++)
        if (is_misspelling(typed, entry->id) || is_misspelling(typed, entry->name))
            return BAD_INPUT(error, "unknown GPU '%.60s'; did you mean %s?", name, entry->id);
    return BAD_INPUT(error,
                     "unknown GPU '%.60s'; `occplan gpus WORD` searches the known ones, and any "
                     "other can be given as arch and sms",
                     name);
}

/* "NVIDIA H200 MIG 1g.18gb" as CUDA names an instance, or with hyphens as Kubernetes does. */
static occplan_status find_instance(const occplan_catalog *catalog, const char *name,
                                    occplan_gpu **gpu, occplan_error *error)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^(.{1,200}?)[ _-](?:MIG[ _-]?)?((?:\\d{1,2}c\\.)?\\d{1,2}g\\.\\d{1,3}gb"
                    "(?:[-+.][a-z.]{1,10})?) *$",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, name, 0, &match))
        return unknown_gpu(catalog, name, error);
    g_autofree char *whole = g_match_info_fetch(match, 1);
    g_autofree char *profile = g_match_info_fetch(match, 2);
    const occplan_gpu_info *entry = occplan_catalog_gpu(catalog, whole);
    if (!entry)
        return unknown_gpu(catalog, whole, error);
    *gpu = occplan_gpu_of_entry(catalog, entry);
    occplan_gpu_use_any_mig(*gpu, profile);
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_find(const occplan_catalog *catalog, const char *name, occplan_gpu **gpu,
                                occplan_error *error)
{
    if (!name || !gpu)
        return BAD_INPUT(error, "the name or the output is NULL");
    const occplan_gpu_info *entry = occplan_catalog_gpu(catalog, name);
    if (!entry)
        return find_instance(catalog, name, gpu, error);
    occplan_gpu_info meant = *entry;
    /* "Xavier" is several products, but "jetson-agx-xavier" is one. */
    if (entry->sms && entry->sm_counts && !same_name(without_brand(entry->id), entry->name) &&
        !same_name(without_brand(name), entry->name))
        meant.sm_counts = NULL;
    *gpu = occplan_gpu_of_entry(catalog, &meant);
    return OCCPLAN_OK;
}

bool occplan_gpu_matches(const occplan_gpu_info *gpu, const char *words)
{
    g_autofree char *aliases = g_strjoinv(" ", (char **)gpu->aliases);
    g_auto(GStrv) wanted = g_strsplit(words, " ", -1);
    const char *const fields[] = {gpu->name, gpu->id, aliases, gpu->arch->family};
    for (char **word = wanted; *word; word++) {
        g_autofree char *folded = occplan_fold_name(*word);
        bool found = !**word || g_str_equal(*word, gpu->arch->name);
        /* A word with a point is a compute capability: 8.0 is not the 80 of 4080. */
        for (size_t i = 0; !found && *folded && !strchr(*word, '.') && i < G_N_ELEMENTS(fields);
             i++) {
            g_autofree char *field = occplan_fold_name(fields[i]);
            found = strstr(field, folded) != NULL;
        }
        if (!found)
            return false;
    }
    return true;
}
