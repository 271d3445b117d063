#include "readers/logs/cues.h"

#include "readers/scan.h"

enum {
    WINDOW = 4,
    SLOT_BITS = 14
};

/* Phrases are chained by the hash of their first characters. Places count from 1. */
struct cue_set {
    GStrv phrases;
    uint16_t *next;
    uint16_t first[1 << SLOT_BITS];
};

static inline bool is_blank(char c)
{
    return (guchar)c <= ' ';
}

static inline uint32_t shift_in(uint32_t window, char c)
{
    return window << 8 | (guchar)c | ' ';
}

static inline uint32_t slot_of(uint32_t window)
{
    return (uint32_t)((uint64_t)window * 2654435761U) >> (32 - SLOT_BITS);
}

cue_set *occplan_cues_new(const char *const *phrases)
{
    cue_set *cues = g_new0(cue_set, 1);
    cues->phrases = g_strdupv((char **)phrases);
    cues->next = g_new(uint16_t, g_strv_length(cues->phrases));
    for (uint16_t i = 0; phrases[i]; i++) {
        uint32_t window = 0;
        size_t count = 0;
        for (const char *c = phrases[i]; *c && count < WINDOW; c++)
            if (!is_blank(*c)) {
                window = shift_in(window, *c);
                count++;
            }
        g_assert(count == WINDOW);
        cues->next[i] = cues->first[slot_of(window)];
        cues->first[slot_of(window)] = (uint16_t)(i + 1);
    }
    return cues;
}

void occplan_cues_free(cue_set *cues)
{
    g_strfreev(cues->phrases);
    g_free(cues->next);
    g_free(cues);
}

const char *occplan_find_cue(const cue_set *cues, const char *text, size_t *which)
{
    uint32_t window = 0;
    for (const char *c = text; *c; c++) {
        if (is_blank(*c))
            continue;
        window = shift_in(window, *c);
        size_t place = cues->first[slot_of(window)];
        if (G_LIKELY(!place))
            continue;
        const char *start = c;
        for (size_t count = 1; count < WINDOW && start > text;)
            count += !is_blank(*--start);
        for (; place; place = cues->next[place - 1])
            if (occplan_accept(&(const char *){start}, cues->phrases[place - 1])) {
                if (which)
                    *which = place - 1;
                return start;
            }
    }
    return NULL;
}
