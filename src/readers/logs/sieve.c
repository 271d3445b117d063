#include "readers/logs/sieve.h"

#include "readers/logs/log.h"
#include "readers/logs/messages.h"

enum {
    CONTEXT = 200,  /* bytes on each side, because a message may be wrapped */
    LONG_RUN = 4096 /* of kept lines, which is not measured again for each cue in it */
};

/* Profiles, timelines and PTX. */
static const char *const table_cues[] = {"Section: Launch",
                                         "Section: GPU Speed",
                                         "Section: Occupancy",
                                         "Section: Command line",
                                         "Launch Statistics",
                                         "launch__",
                                         "\"Kernel Name\"",
                                         "Metric Name,",
                                         "\"Occupancy\",",
                                         "DymSMem",
                                         "GridXYZ",
                                         "DSMem*",
                                         "Dynamic SMem\"",
                                         ".address_size"};

/* Parts of a profile that were pasted without their section. */
static const char *const metric_cues[] = {
    "Block Size",  "Registers Per Thread",  "Shared Memory Per Block",
    "Block Limit", "Theoretical Occupancy", "Achieved Occupancy",
    NULL};

/* What explains a message; nvcc's flags are not among them, as most of a log may have those. */
static const char *const context_cues[] = {"CUDA capabilit", "compute capability",
                                           "which supports hardware", "Driver Version", NULL};

static char *longest_words(const char *pattern)
{
    const char *best = pattern;
    for (const char *at = pattern; (at = strchr(at, '}'));)
        if (strcspn(++at, "{") > strcspn(best, "{"))
            best = at;
    return g_strndup(best, strcspn(best, "{"));
}

static cue_set *all_cues(void)
{
    const char *const *lists[] = {metric_cues, context_cues, occplan_compiler_cues,
                                  occplan_failure_cues};
    g_autoptr(GPtrArray) phrases = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(table_cues); i++)
        g_ptr_array_add(phrases, g_strdup(table_cues[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *phrase = lists[i]; *phrase; phrase++)
            g_ptr_array_add(phrases, g_strdup(*phrase));
    for (const known_message *row = occplan_known_messages; row->pattern; row++)
        g_ptr_array_add(phrases, longest_words(row->pattern));
    g_ptr_array_add(phrases, NULL);
    return occplan_cues_new((const char *const *)phrases->pdata);
}

static const char *after_line(const char *at)
{
    at += strcspn(at, "\n");
    return at + (*at != '\0');
}

/* A line of one word may be part of a wrapped name, and is not counted. */
static const char *after_context(const char *at)
{
    for (size_t left = CONTEXT; *at && left;) {
        const char *next = after_line(at);
        const char *word = at + strspn(at, " \t");
        if (word[strcspn(word, " \n")] == ' ' || *word == '\n')
            left -= MIN(left, (size_t)(next - at));
        at = next;
    }
    return at;
}

static const char *before_context(const char *at, const char *least)
{
    if (at < least + CONTEXT)
        return least;
    const char *end = memrchr(least, '\n', (size_t)(at - CONTEXT - least));
    return end ? end + 1 : least;
}

static size_t count_lines(const char *at, const char *end)
{
    size_t count = 0;
    for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

/* Both ends are kept, since what is next to them is not seen here. */
void occplan_sift(sieve *s, GString *text, size_t from)
{
    if (s->in_table)
        return;
    s->cues = s->cues ? s->cues : all_cues();
    const char *end = text->str + text->len;
    char *out = text->str + from;
    const char *start = out;                 /* of the lines to keep that have not been moved yet */
    const char *stop = after_context(start); /* their end */
    for (const char *at = start; stop < end;) {
        size_t which = SIZE_MAX;
        const char *cue = occplan_find_cue(s->cues, at, &which);
        const char *next = before_context(cue ? cue : end, stop);
        if (next > stop) {
            s->dropped += count_lines(stop, next);
            out = (char *)memmove(out, start, (size_t)(stop - start)) + (stop - start);
            start = next;
        }
        s->in_table = which < G_N_ELEMENTS(table_cues);
        at = cue && !s->in_table ? after_line(cue) : end;
        if (stop - at < LONG_RUN)
            stop = after_context(at);
    }
    memmove(out, start, (size_t)(end - start));
    g_string_truncate(text, (size_t)(out + (end - start) - text->str));
}
