#include "code/ptx_edit.h"

/* A kernel that requires its block size keeps that, and then needs no bound on it. */
static void append_head(GString *ptx, const char *head, size_t length, kernel_bounds bounds)
{
    g_autoptr(GRegex) own = g_regex_new(
        bounds.min_blocks ? "\\.(?:maxntid|minnctapersm|maxnreg)\\s+\\d+(?:\\s*,\\s*\\d+)*"
                          : "\\.(?:minnctapersm|maxnreg)\\s+\\d+",
        G_REGEX_RAW, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(own, head, (gssize)length, 0, "", 0, NULL);
    g_string_append(ptx, rest);
    if (bounds.min_blocks)
        g_string_append_printf(ptx, "\n.maxntid %u, 1, 1\n.minnctapersm %u\n", bounds.threads,
                               bounds.min_blocks);
    else
        g_string_append_printf(ptx, "\n.maxnreg %u\n", bounds.regs);
}

GString *ptx_with_bounds(const ptx_source *source, kernel_bounds bounds)
{
    const char *text = source->module;
    size_t brace = source->body - 1;
    GString *ptx = g_string_new_len(text, (gssize)source->head);
    if (bounds.min_blocks || bounds.regs)
        append_head(ptx, text + source->head, brace - source->head, bounds);
    else
        g_string_append_len(ptx, text + source->head, (gssize)(brace - source->head));
    g_string_append(ptx, bounds.smem_spills ? "{\n.pragma \"enable_smem_spilling\";\n" : "{");
    return g_string_append(ptx, text + source->body);
}

bool ptx_has_lines(const ptx_source *source)
{
    return g_regex_match_simple("^\\s*\\.loc\\s", source->module + source->body,
                                G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* Where the function whose body starts here ends. */
static size_t body_length(const char *body)
{
    const char *at = body;
    for (int depth = 1; *at && (depth += (*at == '{') - (*at == '}')); at++)
        if (at[0] == '/' && at[1] == '/')
            at += strcspn(at, "\n") - 1;
    return (size_t)(at - body);
}

static char *first_capture(const char *pattern, const char *text, gssize length, int group)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match_full(regex, text, length, 0, 0, &match, NULL)
               ? g_match_info_fetch(match, group)
               : NULL;
}

char *ptx_place(const ptx_source *source)
{
    static const char location[] = "^\\s*\\.loc\\s+(\\d+)\\s+(\\d+)";
    const char *body = source->module + source->body;
    g_autofree char *index = first_capture(location, body, (gssize)body_length(body), 1);
    if (!index)
        return NULL;
    g_autofree char *line = first_capture(location, body, -1, 2);
    g_autofree char *naming = g_strdup_printf("^\\s*\\.file\\s+%s\\s+\"([^\"\\n]*)\"", index);
    g_autofree char *file = first_capture(naming, source->module, -1, 1);
    g_autofree char *place = file ? g_strdup_printf("%s:%s", file, line) : NULL;
    return place ? g_utf8_make_valid(place, -1) : NULL;
}

char *ptx_plain_body(const char *body)
{
    g_autoptr(GRegex) noise = g_regex_new(
        "//.*|/\\*(?s:.*?)\\*/|\"[^\"\\n]*\"|\\.(?:loc|file)\\s.*", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(noise, body, (gssize)body_length(body), 0, " ", 0, NULL);
}
