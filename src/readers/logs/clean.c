/* Undoing what terminals, logs and forums do to a text. */
#include "readers/logs/log.h"

#include "support/text.h"

enum {
    MOST_CHANNELS = 1000,
    LOG_PIECE = 1 << 20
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

static const char PREFIXES[] =
    "^(?:[ \\t]*(?:(\\d{1,3})>"                         /* MSBuild */
    "|>|//|#(?:\\d+ \\d+\\.\\d+| (?!SMs|TPCs))|[-+] "   /* quotes, Docker, diffs */
    "|\\[(?!['\"]?(?:sm|compute)_)[^\\]\\n]{1,80}\\]:?" /* ranks and time stamps */
    "|\\([\\w= ]{1,40} pid=\\d+[^)\\n]{0,60}\\)"        /* vLLM */
    "|[IWEF]\\d{4} [\\d:.]+ +\\d+ \\S+\\]"              /* glog */
    "|(?:DEBUG|INFO|WARNING|ERROR):? (?:\\d\\d-\\d\\d [\\d:]+)?"
    "|\\d{4}-\\d\\d-\\d\\d[T ][\\d:.,]+Z?)){1,8} ?";

/* MSBuild interleaves the lines of its projects, and numbers them. */
typedef struct {
    GString *channels[MOST_CHANNELS];
    size_t sifted[MOST_CHANNELS];
    size_t channel;
    size_t taken; /* bytes of input */
    sifter *sift;
    sieve sieve;
} cleaner;

static void cleaner_clear(cleaner *c)
{
    for (size_t i = 0; i < MOST_CHANNELS; i++)
        if (c->channels[i])
            g_string_free(c->channels[i], TRUE);
    g_clear_pointer(&c->sieve.cues, occplan_cues_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cleaner, cleaner_clear)

static occplan_status keep(cleaner *c, const char *text, size_t length, occplan_error *error)
{
    if (!c->channels[c->channel])
        c->channels[c->channel] = g_string_new(NULL);
    return occplan_append(c->channels[c->channel], text, length, error);
}

static occplan_status strip_prefixes(cleaner *c, const char *text, occplan_error *error)
{
    static GRegex *pattern;
    g_autoptr(GMatchInfo) match = NULL;
    int done = 0;
    for (g_regex_match(occplan_pattern(&pattern, PREFIXES, 0), text, 0, &match);
         g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int start = 0;
        int end = 0;
        g_match_info_fetch_pos(match, 0, &start, &end);
        TRY(keep(c, text + done, (size_t)(start - done), error));
        done = end;
        if (g_match_info_fetch_pos(match, 1, &start, NULL) && start >= 0)
            c->channel = g_ascii_strtoull(text + start, NULL, 10);
    }
    TRY(keep(c, text + done, strlen(text + done), error));
    return !*text || g_str_has_suffix(text, "\n") ? OCCPLAN_OK : keep(c, "\n", 1, error);
}

/* Whole lines. The first piece, which is all of any paste, is not sifted. */
static occplan_status take_lines(cleaner *c, const char *data, size_t length, occplan_error *error)
{
    g_autofree char *text = g_utf8_make_valid(data, (gssize)length);
    simplify(text);
    TRY(strip_prefixes(c, text, error));
    for (size_t i = 0; i < MOST_CHANNELS; i++) {
        if (!c->channels[i] || c->channels[i]->len == c->sifted[i])
            continue;
        if (c->sift && c->taken > LOG_PIECE)
            c->sift(&c->sieve, c->channels[i], c->sifted[i]);
        c->sifted[i] = c->channels[i]->len;
    }
    return OCCPLAN_OK;
}

static occplan_status join_channels(cleaner *c, char **text, occplan_error *error)
{
    g_autoptr(GString) clean = g_string_new(NULL);
    /* The errors of a table give the numbers of its lines. */
    for (size_t i = 0; c->sieve.in_table && i < c->sieve.dropped; i++)
        TRY(occplan_append(clean, "\n", 1, error));
    for (size_t i = 0; i < MOST_CHANNELS; i++) {
        if (c->channels[i] && !clean->len) {
            g_string_free(clean, TRUE);
            clean = g_steal_pointer(&c->channels[i]);
        } else if (c->channels[i]) {
            TRY(occplan_append(clean, c->channels[i]->str, c->channels[i]->len, error));
        }
    }
    *text = g_string_free(g_steal_pointer(&clean), FALSE);
    return OCCPLAN_OK;
}

occplan_status occplan_clean_pieces(log_source source, sifter *sift, clean_log *log,
                                    occplan_error *error)
{
    g_auto(cleaner) c = {.sift = sift};
    g_autoptr(GString) waiting = g_string_new(NULL);
    g_autofree char *piece = g_malloc(LOG_PIECE);
    for (size_t got = LOG_PIECE; got == LOG_PIECE;) {
        TRY(source.read(source.from, piece, LOG_PIECE, &got, error));
        if ((c.taken += got) > READER_TEXT_LIMIT)
            return occplan_refuse_long_text(error);
        TRY(occplan_append(waiting, piece, got, error));
        const char *last = memrchr(piece, '\n', got);
        size_t length = got < LOG_PIECE ? waiting->len
                        : last          ? waiting->len - (size_t)(piece + got - last - 1)
                                        : 0;
        TRY(take_lines(&c, waiting->str, length, error));
        g_string_erase(waiting, 0, (gssize)length);
    }
    log->is_long = c.taken > LOG_PIECE;
    return join_channels(&c, &log->text, error);
}

static occplan_status read_memory(void *from, void *buffer, size_t size, size_t *got,
                                  G_GNUC_UNUSED occplan_error *error)
{
    bytes *left = from;
    *got = MIN(size, left->length);
    memcpy(buffer, left->data, *got);
    *left = slice(*left, *got, left->length - *got);
    return OCCPLAN_OK;
}

occplan_status occplan_clean_log(bytes input, sifter *sift, clean_log *log, occplan_error *error)
{
    g_autofree char *decoded = NULL;
    if (occplan_marked_encoding((const char *)input.data, input.length)) {
        if (!(decoded = occplan_decode_text((const char *)input.data, input.length)))
            return BAD_INPUT(error, "broken UTF-16");
        input = (bytes){(const uint8_t *)decoded, strlen(decoded)};
    }
    return occplan_clean_pieces((log_source){read_memory, &input}, sift, log, error);
}
