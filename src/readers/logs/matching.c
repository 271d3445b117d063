/* Matching the pattern of a known message. */
#include "readers/logs/messages.h"

#include "readers/scan.h"

#include <math.h>

enum {
    LONGEST_WORDS = 100,
    LONGEST_GAP = 40,
    LONGEST_NAME = 4096
};

/* The words of a pattern up to its next field. */
static const char *take_words(const char *pattern, char words[LONGEST_WORDS])
{
    size_t length = strcspn(pattern, "{");
    g_assert(length < LONGEST_WORDS);
    *(char *)mempcpy(words, pattern, length) = '\0';
    return pattern + length;
}

static bool comes_next(const char *at, const char *words)
{
    return *words ? occplan_accept(&at, words) : g_ascii_isdigit(*at);
}

/* Julia prints sizes as "97.656 KiB", and people add commas to long numbers. */
static bool accept_amount(const char **at, int64_t *value)
{
    const char *c = *at + strspn(*at, ":= ");
    if (!occplan_accept_number(&c, false, value))
        return false;
    for (; *c == ',' && strspn(c + 1, "0123456789") == 3 && *value < INT32_MAX; c += 4)
        *value = *value * 1000 + g_ascii_strtoll(c + 1, NULL, 10);
    char *end = (char *)c;
    double fraction = *c == '.' && g_ascii_isdigit(c[1]) ? g_ascii_strtod(c, &end) : 0;
    const char *unit = end;
    double scale = occplan_accept(&unit, "KiB") ? 1024 : occplan_accept(&unit, "MiB") ? 1 << 20 : 0;
    *at = scale ? unit : c;
    if (scale && *value < INT32_MAX && fraction < 1)
        *value = llround(((double)*value + fraction) * scale);
    return true;
}

/* "=(1,2,3)" or ": 1x2x3" */
static bool accept_dims(const char **at, occplan_dim3 *dims)
{
    uint32_t *sides[] = {&dims->x, &dims->y, &dims->z};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
        *at += strspn(*at, i ? "x, " : ":=( ");
        size_t digits = strspn(*at, "0123456789");
        if (!digits)
            return false;
        *sides[i] = (uint32_t)MIN(g_ascii_strtoull(*at, NULL, 10), UINT32_MAX);
        *at += digits;
    }
    occplan_accept(at, ")");
    return true;
}

/* A word that a pattern puts between spaces is not looked for inside a name. */
static bool is_set_off(const char *at, const char *words)
{
    const char *end = at;
    return *words != ' ' ||
           (g_ascii_isspace(at[-1]) && occplan_accept(&end, words) && g_ascii_isspace(*end));
}

/* A gap ends where the message starts again, so that each byte is passed only a few times. */
static bool skip_to(const char **at, const char *words, const char *start, size_t most)
{
    for (const char *c = *at; *c && c < *at + most; c++) {
        if (g_ascii_isspace(*c))
            continue;
        if (comes_next(c, start))
            return false;
        if (comes_next(c, words) && is_set_off(c, words)) {
            *at = c;
            return true;
        }
    }
    return false;
}

static bool accept_name(const char **at, const char *words, const char *start, message_figures *f)
{
    f->name = *at += strspn(*at, ": ");
    if (!skip_to(at, words, start, LONGEST_NAME))
        return false;
    f->name_length = (size_t)(*at - f->name);
    return true;
}

static bool accept_axis(const char **at, char *axis)
{
    for (const char *side = "xyz"; *side; side++)
        if (occplan_accept(at, (char[]){ *axis = *side, '\0'}))
            return true;
    return false;
}

static bool accept_version(const char **at, message_figures *f)
{
    const char *c = *at + strspn(*at, " \n'\"`");
    int64_t number = 0;
    if (occplan_accept(&c, "sm") || occplan_accept(&c, "compute"))
        occplan_accept(&c, "_");
    if (!occplan_accept_number(&c, false, &number) || number > 9999)
        return false;
    if (*c == '.' && g_ascii_isdigit(c[1]) && number < 100) {
        number = 10 * number + (c[1] - '0');
        c += 2;
    } else if (number >= 200) {
        number /= 10;
    }
    char suffix = g_ascii_tolower(*c);
    bool has_suffix = (suffix == 'a' || suffix == 'f') && !g_ascii_isalpha(c[1]);
    g_assert(f->version_count < G_N_ELEMENTS(f->versions));
    f->versions[f->version_count++] =
        (target){(uint32_t)number, (char)(has_suffix ? suffix : '\0'), false};
    *at = c + has_suffix;
    return true;
}

static bool accept_field(const char **at, const char *field, const char *words, const char *start,
                         message_figures *f)
{
    if (g_str_has_prefix(field, "{asked}"))
        return accept_amount(at, &f->asked);
    if (g_str_has_prefix(field, "{limit}"))
        return accept_amount(at, &f->limit);
    if (g_str_has_prefix(field, "{regs}"))
        return accept_amount(at, &f->regs);
    if (g_str_has_prefix(field, "{grid}"))
        return accept_dims(at, &f->grid);
    if (g_str_has_prefix(field, "{block}"))
        return accept_dims(at, &f->block);
    if (g_str_has_prefix(field, "{version}"))
        return accept_version(at, f);
    if (g_str_has_prefix(field, "{axis}"))
        return accept_axis(at, &f->axis);
    if (g_str_has_prefix(field, "{name}"))
        return accept_name(at, words, start, f);
    return skip_to(at, words, start, LONGEST_GAP);
}

bool occplan_match_message(const char **at, const char *pattern, message_figures *figures)
{
    char start[LONGEST_WORDS];
    char words[LONGEST_WORDS];
    const char *c = *at;
    *figures = (message_figures){.asked = -1, .limit = -1, .regs = -1, .name = ""};
    pattern = take_words(pattern, start);
    if (!occplan_accept(&c, start))
        return false;
    while (*pattern) {
        const char *field = pattern;
        pattern = take_words(strchr(field, '}') + 1, words);
        if (!accept_field(&c, field, words, start, figures) || !occplan_accept(&c, words))
            return false;
    }
    *at = c;
    return true;
}
