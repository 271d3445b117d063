/* Standard output or --output, and what goes to standard error. */
#include "cli.h"

#include "show/json/survey.h"
#include "show/reports/kernels.h"
#include "support/draft.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 100,
    LEAST_WIDTH = 40,
    PROGRESS_WIDTH = 30
};

static occplan_status cannot_write(cli *c)
{
    return FAIL(c->error, OCCPLAN_IO_ERROR, "cannot write the output: %s", g_strerror(errno));
}

occplan_status finish_standard_output(cli *c)
{
    return fflush(stdout) != 0 || ferror(stdout) ? cannot_write(c) : OCCPLAN_OK;
}

static void write_document(const document *doc, FILE *stream)
{
    g_autoptr(GString) text = g_string_sized_new(4096);
    if (doc->format == FORMAT_MARKDOWN) {
        render_markdown(doc, text);
    } else if (doc->format == FORMAT_HTML) {
        render_html(doc, text);
    } else {
        struct winsize window = {0};
        bool terminal = ioctl(fileno(stream), TIOCGWINSZ, &window) == 0;
        const char *no_colour = g_getenv("NO_COLOR");
        bool colour =
            terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
        render_text(doc, colour,
                    window.ws_col ? CLAMP(window.ws_col, LEAST_WIDTH, USUAL_WIDTH) : USUAL_WIDTH,
                    text);
    }
    fwrite(text->str, 1, text->len, stream);
}

/* For reports that travel without the terminal they were made in. */
static void add_reproduction(const cli *c, document *doc, char **argv)
{
    GString *line = g_string_new("occplan");
    /* A program's arguments may be private. */
    for (char **word = argv + 1; *word && word != c->program; word++) {
        if (g_str_has_prefix(*word, "--format") || g_str_has_prefix(*word, "--output")) {
            word += !strchr(*word, '=') && word[1];
            continue;
        }
        const char *text = doc_text(doc, "%s", *word);
        bool plain =
            *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=,./+%")];
        g_autofree char *quoted = plain ? g_strdup(text) : g_shell_quote(text);
        g_string_append_printf(line, " %s", quoted);
    }
    if (c->program)
        g_string_append(line, " PROGRAM");
    int driver = c->source.asked_driver ? occplan_driver_version() : 0;
    doc_heading(doc, "To reproduce");
    doc_paragraph(
        doc, "occplan %s, %s", occplan_version(),
        driver ? doc_text(doc, "with a driver for CUDA %d.%d.", driver / 1000, driver % 1000 / 10)
        : c->program ? "recording the program."
                     : "without using a GPU or a driver.");
    doc_verbatim(doc, g_string_append_c(line, '\n'));
}

/* A command that lists kernels shows its own gates. Those of one launch are added here. */
static bool gates_launch(const cli *c)
{
    return c->survey && c->survey->gated && !c->command->write;
}

static void show_json(const cli *c, const result *r, FILE *stream)
{
    g_autoptr(json_t) json = c->command->json(r->answer);
    if (c->kernel)
        json_add_origin(json, occplan_survey_name(c->survey, c->kernel->symbol), c->kernel);
    if (gates_launch(c))
        json_add_gates(json, c->survey);
    g_autofree char *text =
        json_dumps(json, JSON_INDENT(2) | (isatty(fileno(stream)) ? JSON_ENSURE_ASCII : 0));
    fprintf(stream, "%s\n", text);
}

static void show_report(const cli *c, const result *r, char **argv, FILE *stream)
{
    g_autoptr(document) doc = doc_new(c->format);
    c->command->report(doc, r->answer);
    if (c->kernel)
        report_origin(doc, occplan_survey_name(c->survey, c->kernel->symbol), c->kernel);
    if (gates_launch(c))
        report_gates(doc, c->survey);
    if (c->format != FORMAT_TEXT)
        add_reproduction(c, doc, argv);
    write_document(doc, stream);
}

static occplan_status show_on(cli *c, result *r, char **argv, FILE *stream)
{
    if (c->format != FORMAT_JSON && c->command->report)
        show_report(c, r, argv, stream);
    else if (c->command->write)
        return c->command->write(c, r, stream);
    else
        show_json(c, r, stream);
    return OCCPLAN_OK;
}

/* Through a copy, since standard error itself has no buffer. */
static occplan_status show_on_standard_error(cli *c, result *r, char **argv)
{
    FILE *stream = fdopen(dup(STDERR_FILENO), "w");
    if (!stream)
        return cannot_write(c);
    occplan_status status = show_on(c, r, argv, stream);
    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? cannot_write(c) : status;
}

occplan_status show_result(cli *c, result *r, char **argv)
{
    const char *path = flag(c, "output");
    if (!path && c->program)
        return show_on_standard_error(c, r, argv);
    if (!path || g_str_equal(path, "-")) {
        TRY(show_on(c, r, argv, stdout));
        return finish_standard_output(c);
    }
    g_auto(occplan_draft) draft = {0};
    TRY(occplan_draft_open(&draft, path, c->error));
    TRY(show_on(c, r, argv, draft.stream));
    return occplan_draft_finish(&draft, c->error);
}

void warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(document) scratch = doc_new(FORMAT_TEXT);
    fprintf(stderr, "occplan: %s\n", doc_text(scratch, "%s", message));
}

void show_progress(const char *what, uint64_t done, uint64_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    char bar[PROGRESS_WIDTH + 1] = "";
    for (uint64_t i = 0; i < PROGRESS_WIDTH; i++)
        bar[i] = i * total < done * PROGRESS_WIDTH ? '#' : '.';
    if (done < total)
        fprintf(stderr, "\r%s [%s] %" PRIu64 "/%" PRIu64, what, bar, done, total);
    else
        fprintf(stderr, "\r%*s\r", (int)strlen(what) + PROGRESS_WIDTH + 24, "");
}
