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
