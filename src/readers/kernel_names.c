#include "readers/kernel_names.h"

#include <stdint.h>
#include <string.h>

name_match occplan_match_kernel(const char *pattern, const char *symbol, const char *name)
{
    if (!pattern)
        return WHOLE_NAME;
    name_match by_name = match_name(pattern, name);
    name_match by_symbol = match_name(pattern, symbol);
    return MAX(by_name, by_symbol);
}

/* Where the brackets that end at `end` begin; `end` when there are none. */
static const char *before_brackets(const char *start, const char *end, char open, char close)
{
    if (end == start || end[-1] != close)
        return end;
    size_t depth = 0;
    for (const char *c = end; c-- > start;) {
        depth += *c == close;
        if (*c == open && --depth == 0)
            return c > start ? c : end;
    }
    return end;
}

GStrv occplan_name_forms(const char *name)
{
    const char *qualified = name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0);
    const char *ends[3] = {name + strlen(name)};
    ends[1] = before_brackets(qualified, ends[0], '(', ')');
    ends[2] = before_brackets(qualified, ends[1], '<', '>');
    const char *colons = g_strrstr_len(qualified, ends[2] - qualified, "::");
    const char *starts[] = {qualified, colons ? colons + 2 : qualified};
    GStrv forms = g_new0(char *, FORM_BARE + 2);
    forms[0] = g_strdup(name);
    for (size_t s = 0; s < 2; s++)
        for (size_t e = 0; e < 3; e++)
            forms[1 + 3 * s + e] = g_strndup(starts[s], (size_t)(ends[e] - starts[s]));
    return forms;
}

/* nvcc names a source file HASH_LENGTH_FILE_MORE. Only FILE is the same in another folder. */
static void append_file_name(GString *identity, const char *tag, size_t length)
{
    g_autofree char *copy = g_strndup(tag, length);
    const char *hash = copy + strspn(copy, "_");
    const char *after = hash + strspn(hash, "0123456789abcdef");
    char *file = NULL;
    uint64_t size = *after == '_' ? g_ascii_strtoull(after + 1, &file, 10) : 0;
    bool named = size && *file == '_' && size <= strlen(file + 1);
    g_string_append_printf(identity, "{%.*s}", named ? (int)size : 0, named ? file + 1 : "");
}

/* Moves past the tag of a source file, if one starts here. */
static bool replace_tag(GString *identity, const char **at, const char *end)
{
    static const char *const marks[] = {"_GLOBAL__N_", "_INTERNAL_"};
    static const char relocatable[] = "__nv_static_";
    bool is_static = g_str_has_prefix(*at, relocatable);
    const char *digits = *at + (is_static ? strlen(relocatable) : 0);
    if (!g_ascii_isdigit(*digits))
        return false;
    char *tag = NULL;
    uint64_t length = g_ascii_strtoull(digits, &tag, 10);
    size_t mark = 0;
    for (size_t i = 0; !is_static && i < G_N_ELEMENTS(marks); i++)
        mark = g_str_has_prefix(tag, marks[i]) ? strlen(marks[i]) : mark;
    tag += is_static && *tag;
    /* Digits of a name may run into the length, which has two or three of its own. */
    if ((!mark && !is_static) || length < MAX(mark, 10) || length > MIN((size_t)(end - tag), 999))
        return false;
    append_file_name(identity, tag + mark, length - mark);
    *at = tag + length;
    return true;
}

char *occplan_kernel_identity(const char *symbol)
{
    if (!strstr(symbol, "_GLOBAL__N_") && !strstr(symbol, "_INTERNAL_") &&
        !strstr(symbol, "__nv_static_"))
        return g_strdup(symbol);
    GString *identity = g_string_new(NULL);
    for (const char *at = symbol, *end = symbol + strlen(symbol); *at;)
        if (!replace_tag(identity, &at, end))
            g_string_append_c(identity, *at++);
    return g_string_free(identity, FALSE);
}

char *occplan_plain_name(const char *form)
{
    static GRegex *noise;
    if (g_once_init_enter(&noise))
        g_once_init_leave(
            &noise,
            g_regex_new("(\\(anonymous namespace\\)|<?unnamed>)::|\\([\\w "
                        ":]+\\)(?=-?\\d)|\\bconst\\b|(?<=\\d)(?<![a-zA-Z_]\\d)u?l{0,2}\\b|\\s",
                        G_REGEX_RAW, 0, NULL));
    g_autofree char *bare = g_regex_replace_literal(noise, form, -1, 0, "", 0, NULL);
    GString *plain = g_string_new(bare);
    g_string_replace(plain, "true", "1", 0);
    g_string_replace(plain, "false", "0", 0);
    return g_string_free(plain, FALSE);
}
