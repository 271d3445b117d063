#include "show/document/posting.h"

#include "support/arena.h"

#include <stdlib.h>

/* Whether a command's bracket is at `at`. */
static bool opens_command(const char *start, const char *at)
{
    return *at == '[' && ((at - start >= 2 && memcmp(at - 2, "##", 2) == 0) ||
                          (at - start >= 5 && memcmp(at - 5, "##vso", 5) == 0));
}

/* The runner trims any white space, and its comparison overlooks characters without a width. */
static bool starts_line(const char *start, const char *at)
{
    while ((at = g_utf8_find_prev_char(start, at)) && *at != '\n' && *at != '\r') {
        gunichar c = g_utf8_get_char_validated(at, -1);
        if (g_unichar_isgraph(c) && !g_unichar_iszerowidth(c) && !g_unichar_isspace(c))
            return false;
    }
    return true;
}

static void disarm(GString *text, const char *suspects, const char *bracket)
{
    g_autoptr(GString) safe = NULL;
    const char *copied = text->str;
    for (const char *at = text->str; (at = strpbrk(at, suspects)); at++) {
        bool colons = at[0] == ':' && at[1] == ':' && starts_line(text->str, at);
        if (!colons && !opens_command(text->str, at))
            continue;
        safe = g_string_append_len(safe ? safe : g_string_new(NULL), copied, at - copied);
        g_string_append(safe, colons ? "\\:" : bracket);
        copied = at + 1;
    }
    if (safe)
        g_string_assign(text, g_string_append(safe, copied)->str);
}

void disarm_commands(GString *lines)
{
    disarm(lines, ":[", "\\[");
}

void disarm_json(GString *json)
{
    disarm(json, "[", "\\u005b");
}

static void add_folder(GString *pattern, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    while (length && folder[length - 1] == '/')
        length--;
    if (!length || *folder != '/')
        return;
    g_autofree char *escaped = g_regex_escape_string(folder, (int)length);
    g_string_append_printf(pattern, "%s(?![\\w-]|\\.\\w)|", escaped);
}

/* A log may come from another machine, so the usual places of every system count too. */
static GRegex *home_folders(void)
{
    g_autoptr(GString) pattern = g_string_new("(?<![\\w.~/\\\\-])(?:\\.{1,2}/?){0,20}(?:");
    const char *home = g_getenv("HOME"); /* g_get_home_dir complains where there is none */
    char *resolved = home ? realpath(home, NULL) : NULL;
    add_folder(pattern, home);
    add_folder(pattern, resolved);
    free(resolved);
    g_string_append(pattern, "/root(?=/)|"
                             "(?:[A-Za-z]:)?\\\\+Users\\\\+[^\\\\/:]{1,64}(?=\\\\)|"
                             "(?:[A-Za-z]:)?(?:/+[\\w.-]{1,64}){0,8}?/+(?:homes?\\d*|[Uu]sers)/+"
                             "[^/\\s'\"`,;:()<>]+)");
    return g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
}

static void hide_in(document *doc, const GRegex *homes, const char **text)
{
    if (*text && strpbrk(*text, "/\\") && g_regex_match(homes, *text, 0, NULL))
        *text = arena_keep(doc->texts, g_regex_replace_literal(homes, *text, -1, 0, "~", 0, NULL));
}

void hide_home_folders(document *doc)
{
    g_autoptr(GRegex) homes = home_folders();
    for (size_t i = 0; i < doc->parts->len; i++) {
        doc_part *part = doc->parts->pdata[i];
        hide_in(doc, homes, &part->label);
        hide_in(doc, homes, &part->text);
        for (size_t c = 0; part->kind == PART_TABLE && c < part->table.cells->len; c++)
            hide_in(doc, homes, &g_array_index(part->table.cells, doc_cell, c).text);
    }
}
