/* Undoing what terminals, logs and forums do to a text. */
#include "readers/logs/log.h"

#include "support/text.h"

enum {
    MOST_CHANNELS = 1000
};

static const char *skip_escape(const char *c)
{
    if (c[1] != '[')
        return c + 1;
    c += 2 + strspn(c + 2, "0123456789;?");
    return c + (*c != '\0');
}

/* Never longer than it was. */
static void simplify(char *text)
{
    static const char *const changes[][2] = {
        {"\r\n", "\n"},  {"\r", "\n"},    {"\\r\\n", "\n"}, {"\\n", "\n"},    {"\\'", "'"},
        {"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u00a0", " "},
        {"\u202f", " "}, {"\ufeff", ""},  {"\u200b", ""},   {"\ufffd", ""}};
    char *out = text;
    for (const char *c = text; *c;) {
        size_t i = *c == '\r' || *c == '\\' || (guchar)*c >= 0x80 ? 0 : G_N_ELEMENTS(changes);
        while (i < G_N_ELEMENTS(changes) && strncmp(c, changes[i][0], strlen(changes[i][0])) != 0)
            i++;
        if (i < G_N_ELEMENTS(changes)) {
            c += strlen(changes[i][0]);
            out = mempcpy(out, changes[i][1], strlen(changes[i][1]));
        } else if (*c == '\033') {
            c = skip_escape(c);
        } else {
            *out++ = *c++;
        }
    }
    *out = '\0';
}

/* Kept for the life of the process, like a table. */
static const GRegex *prefix_pattern(void)
{
    static GRegex *pattern;
    if (g_once_init_enter(&pattern))
        g_once_init_leave(
            &pattern,
            g_regex_new("^(?:[ \\t]*(?:(\\d{1,3})>"                       /* MSBuild */
                        "|>|//|#(?:\\d+ \\d+\\.\\d+| (?!SMs|TPCs))|[-+] " /* quotes, comments,
                                                                           * Docker, diffs
                                                                           */
                        "|\\[[^\\]]{1,80}\\]:?" /* ranks and time stamps */
                        "|\\([\\w= ]{1,40} pid=\\d+[^)]{0,60}\\)|[IWEF]\\d{4} [\\d:.]+ +\\d+ "
                        "\\S+\\]" /* vLLM, glog
                                   */
                        "|(?:DEBUG|INFO|WARNING|ERROR):? (?:\\d\\d-\\d\\d [\\d:]+)?"
                        "|\\d{4}-\\d\\d-\\d\\d[T ][\\d:.,]+Z?)){1,8} ?",
                        G_REGEX_RAW, 0, NULL));
    return pattern;
}

char *occplan_clean_log(const char *data, size_t length)
{
    g_autofree char *text = occplan_decode_text(data, length);
    if (!text)
        return NULL;
    simplify(text);
    /* MSBuild interleaves the lines of its projects, and numbers them. */
    GString *channels[MOST_CHANNELS] = {0};
    g_autoptr(GString) line = g_string_new(NULL);
    size_t channel = 0;
    for (const char *at = text; occplan_next_line(&at, line);) {
        g_autoptr(GMatchInfo) match = NULL;
        int from = -1;
        int end = 0;
        if (g_regex_match(prefix_pattern(), line->str, 0, &match)) {
            g_match_info_fetch_pos(match, 0, NULL, &end);
            if (g_match_info_fetch_pos(match, 1, &from, NULL) && from >= 0)
                channel = g_ascii_strtoull(line->str + from, NULL, 10);
        }
        if (!channels[channel])
            channels[channel] = g_string_new(NULL);
        g_string_append_c(g_string_append(channels[channel], line->str + end), '\n');
    }
    GString *clean = g_string_new(NULL);
    for (size_t i = 0; i < MOST_CHANNELS; i++)
        if (channels[i]) {
            g_string_append(clean, channels[i]->str);
            g_string_free(channels[i], TRUE);
        }
    return g_string_free(clean, FALSE);
}
