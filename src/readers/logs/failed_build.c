/* Whether a log is of a build that failed. */
#include "readers/logs/log.h"

#include "readers/logs/cues.h"

enum {
    LONGEST_QUOTE = 300,
    LONGEST_LINE = 4096
};

/* What may stand before a tool's words: a path, or a prefix that was not removed. A quotation of
 * source code has quotes or a bar. */
#define LEAD "^[^\\n\"|]{0,400}?"

static const char FAILURES[] =
    "\\b(?:ptxas|nvlink|nvcc|fatbinary|nvrtc)(?:\\.exe)? *:? *(?:error|fatal) *:"
    "|\\bptxas\\b.{0,400}, line \\d+; *(?:error|fatal) *:"
    /* nvcc's front end, gcc and clang. Programs report in capitals when they run. */
    "|" LEAD "\\S(?:\\(\\d+(?:,\\d+)?\\) ?|:\\d+): (?:fatal |catastrophic |internal |internal "
    "compiler )?(?-i:error)(?: #\\d+(?:-D)?)? ?:"
    "|" LEAD "\\b(?:cc1\\w*|[gc]\\+\\+|g?cc|clang\\S{0,9}|collect2|ld(?:\\.\\w+)?|lld|mold|ninja)"
    "(?:-\\d+)?(?:\\.exe)?: (?:fatal |internal compiler )?error:"
    "|" LEAD ": (?:undefined reference to|multiple definition of) [`']|\\bld: cannot find -l"
    "|" LEAD "\\berror (?:C|D|U|LNK|MSB)\\d{4} ?:"
    "|\\b[1-9]\\d* (?:catastrophic )?errors? (?:detected in|generated)"
    "|^ *[1-9]\\d* Error\\(s\\)|^ *Build FAILED\\."
    "|make(?:\\.exe)?(?:\\[\\d+\\])?: \\*\\*\\* (?!.*\\(ignored\\))"
    "|^ *(?-i:FAILED): \\S|\\bninja: build stopped|^ *CMake Error\\b"
    "|\\berror: command '.{1,400}' failed|\\bFailed building wheel for";

const char *const occplan_failure_cues[] = {"error:",
                                            "error #",
                                            "error C",
                                            "error D",
                                            "error U",
                                            "error LNK",
                                            "error MSB",
                                            "error detected",
                                            "errors detected",
                                            "error generated",
                                            "errors generated",
                                            "error(s)",
                                            "fatal:",
                                            "undefined reference",
                                            "multiple definition",
                                            "cannot find -l",
                                            "build failed",
                                            "build stopped",
                                            "failed:",
                                            "failed building",
                                            "CMake Error",
                                            ": ***",
                                            NULL};

/* The next line that reports a failure, or NULL. */
static char *next_failure(const cue_set *cues, const char **at)
{
    static GRegex *pattern;
    for (const char *cue = NULL; (cue = occplan_find_cue(cues, *at, NULL));) {
        const char *before = memrchr(*at, '\n', (size_t)(cue - *at));
        const char *start = before ? before + 1 : *at;
        *at = cue + strcspn(cue, "\n");
        g_autofree char *line = g_strndup(start, MIN((size_t)(*at - start), LONGEST_LINE));
        if (g_regex_match(occplan_pattern(&pattern, FAILURES, G_REGEX_CASELESS), line, 0, NULL))
            return g_strstrip(g_steal_pointer(&line));
    }
    return NULL;
}

char *occplan_first_build_error(const char *text)
{
    g_autoptr(cue_set) cues = occplan_cues_new(occplan_failure_cues);
    g_autofree char *first = next_failure(cues, &text);
    if (!first)
        return NULL;
    /* ninja names the step that failed before it shows why. */
    g_autofree char *cause = g_str_has_prefix(first, "FAILED:") ? next_failure(cues, &text) : NULL;
    const char *line = cause && !g_str_has_prefix(cause, "ninja:") ? cause : first;
    return g_strdup_printf("%.*s%s", LONGEST_QUOTE, line,
                           strlen(line) > LONGEST_QUOTE ? "..." : "");
}
