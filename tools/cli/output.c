/* Standard output or --output, and what goes to standard error. */
#include "cli.h"

#include "device/experiments.h"
#include "show/document/layout.h"
#include "show/document/posting.h"
#include "support/draft.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LEAST_WIDTH = 40,
    PROGRESS_WIDTH = 30
};

static occplan_status cannot_write(const cli *c)
{
    return FAIL(c->q->error, OCCPLAN_IO_ERROR, "cannot write the output: %s", g_strerror(errno));
}

occplan_status finish_standard_output(const cli *c)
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
        const char *no_colour = g_getenv("NO_COLOR");
        render_text(doc,
                    isatty(fileno(stream)) && !(no_colour && *no_colour) &&
                        g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                    text);
    }
    disarm_commands(text);
    fwrite(text->str, 1, text->len, stream);
}

/* For reports that travel without the terminal they were made in. */
static void add_reproduction(const cli *c, document *doc, char **argv)
{
    GString *line = g_string_new("occplan");
    /* A program's arguments may be private. */
    for (char **word = argv + 1; *word && word != c->q->program; word++) {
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
    if (c->q->program)
        g_string_append(line, " PROGRAM");
    int driver = c->q->source.asked_driver ? occplan_driver_version() : 0;
    doc_heading(doc, "To reproduce");
    doc_paragraph(
        doc, "occplan %s, %s", occplan_version(),
        driver ? doc_text(doc, "with a driver for CUDA %d.%d.", driver / 1000, driver % 1000 / 10)
        : c->q->program ? "recording the program."
                        : "without using a GPU or a driver.");
    doc_verbatim(doc, g_string_append_c(line, '\n'));
}

static occplan_status show_on(const cli *c, const view *v, const answer *a, char **argv,
                              FILE *stream)
{
    if (!v)
        return c->command->write(c, a->result, stream);
    if (c->format == FORMAT_JSON) {
        show_json(stream, isatty(fileno(stream)), v, a);
        return OCCPLAN_OK;
    }
    g_autoptr(document) doc = doc_new(c->format);
    struct winsize window = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &window);
    if (c->format == FORMAT_TEXT)
        doc->width = window.ws_col ? MAX(window.ws_col, LEAST_WIDTH) : FULL_WIDTH;
    show_report(doc, v, a);
    if (c->format != FORMAT_TEXT) {
        add_reproduction(c, doc, argv);
        hide_home_folders(doc);
    }
    write_document(doc, stream);
    return OCCPLAN_OK;
}

/* Through a copy, since standard error itself has no buffer. */
static occplan_status show_on_standard_error(const cli *c, const view *v, const answer *a,
                                             char **argv)
{
    FILE *stream = fdopen(dup(STDERR_FILENO), "w");
    if (!stream)
        return cannot_write(c);
    occplan_status status = show_on(c, v, a, argv, stream);
    bool failed = ferror(stream);
    return fclose(stream) != 0 || failed ? cannot_write(c) : status;
}

occplan_status show_answer(const cli *c, const view *v, const answer *a, char **argv)
{
    const char *path = flag(c->q, "output");
    if (!path && c->q->program)
        return show_on_standard_error(c, v, a, argv);
    if (!path || g_str_equal(path, "-")) {
        TRY(show_on(c, v, a, argv, stdout));
        return finish_standard_output(c);
    }
    g_auto(occplan_draft) draft = {0};
    TRY(occplan_draft_open(&draft, path, c->q->error));
    TRY(show_on(c, v, a, argv, draft.stream));
    return occplan_draft_finish(&draft, c->q->error);
}

void print_warning(const char *message)
{
    g_autoptr(document) scratch = doc_new(FORMAT_TEXT);
    g_autoptr(GString) line = g_string_new(doc_text(scratch, "occplan: %s", message));
    disarm_commands(line);
    fprintf(stderr, "%s\n", line->str);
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
