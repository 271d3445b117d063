#include "readers/scan.h"

#include <string.h>

enum {
    MOST_BLANKS = 200
};

char *occplan_next_line(const char **at, GString *line)
{
    if (!**at)
        return NULL;
    size_t length = strcspn(*at, "\r\n");
    g_string_append_len(g_string_truncate(line, 0), *at, (gssize)length);
    *at += length;
    *at += **at == '\r';
    *at += **at == '\n';
    return line->str;
}

static const char *skip_blanks(const char *c)
{
    for (int i = 0; i < MOST_BLANKS && g_ascii_isspace(*c); i++)
        c++;
    return c;
}

bool occplan_accept(const char **at, const char *phrase)
{
    const char *c = *at;
    for (; *phrase; phrase++) {
        if (*phrase == ' ')
            continue;
        c = skip_blanks(c);
        if (g_ascii_tolower(*c++) != g_ascii_tolower(*phrase))
            return false;
    }
    *at = c;
    return true;
}

bool occplan_accept_number(const char **at, bool wrapped, int64_t *value)
{
    const char *c = skip_blanks(*at);
    int base = c[0] == '0' && g_ascii_tolower(c[1]) == 'x' && g_ascii_isxdigit(c[2]) ? 16 : 10;
    c += base == 16 ? 2 : 0;
    if (base == 10 && !g_ascii_isdigit(*c))
        return false;
    /* Any number that does not fit here is too large anyway. */
    char digits[32] = "";
    for (size_t count = 0; base == 16 ? g_ascii_isxdigit(*c) : g_ascii_isdigit(*c); c++) {
        if (count + 1 < sizeof digits && (count || *c != '0'))
            digits[count++] = *c;
        c += wrapped && c[1] == '\n' && g_ascii_isdigit(c[2]);
    }
    *value = g_ascii_strtoll(digits, NULL, (guint)base);
    *at = c;
    return true;
}

bool occplan_accept_target(const char **at, uint64_t *sm, char suffix[2])
{
    const char *c = *at;
    int64_t number = 0;
    if (!occplan_accept(&c, "sm") && !occplan_accept(&c, "compute"))
        return false;
    occplan_accept(&c, "_");
    if (!occplan_accept_number(&c, true, &number))
        return false;
    *sm = (uint64_t)number;
    suffix[0] = (char)(*c == 'a' || *c == 'f' ? *c++ : '\0');
    suffix[1] = '\0';
    *at = c;
    return true;
}

const GRegex *occplan_pattern(GRegex **kept, const char *pattern, GRegexCompileFlags flags)
{
    flags |= G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF | G_REGEX_OPTIMIZE;
    if (g_once_init_enter(kept))
        g_once_init_leave(kept, g_regex_new(pattern, flags, 0, NULL));
    return *kept;
}
