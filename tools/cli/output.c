/* Standard output or --output, and what goes to standard error. */
#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 100,
    LEAST_WIDTH = 40,
    PROGRESS_WIDTH = 30
};

static occplan_status cannot_write(cli *c)
{
    const char *path = flag(c, "output");
    return FAIL(c->error, OCCPLAN_IO_ERROR, "cannot write %s: %s", path ? path : "the output",
                g_strerror(errno));
}

occplan_status output_open(cli *c)
{
    const char *path = flag(c, "output");
    struct stat present;
    if (!path || g_str_equal(path, "-")) {
        c->stream = stdout;
        return OCCPLAN_OK;
    }
    bool exists = lstat(path, &present) == 0;
    if (exists && !S_ISREG(present.st_mode)) {
        c->stream = fopen(path, "w");
    } else {
        c->draft = g_strconcat(path, ".XXXXXX", NULL);
        int descriptor =
            g_mkstemp_full(c->draft, O_WRONLY, exists ? (int)(present.st_mode & 0777) : 0666);
        c->stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    }
    return c->stream ? OCCPLAN_OK : cannot_write(c);
}

void output_json(const cli *c, const json_t *value, bool indented)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(indented ? 2 : 0));
    fputs(text, c->stream);
}

static void write_document(const cli *c)
{
    g_autoptr(GString) text = g_string_sized_new(4096);
    if (c->doc->format == FORMAT_MARKDOWN) {
        render_markdown(c->doc, text);
    } else if (c->doc->format == FORMAT_HTML) {
        render_html(c->doc, text);
    } else {
        struct winsize window = {0};
        bool terminal = ioctl(fileno(c->stream), TIOCGWINSZ, &window) == 0;
        const char *no_colour = g_getenv("NO_COLOR");
        bool colour =
            terminal && !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
        render_text(c->doc, colour,
                    window.ws_col ? CLAMP(window.ws_col, LEAST_WIDTH, USUAL_WIDTH) : USUAL_WIDTH,
                    text);
    }
    fwrite(text->str, 1, text->len, c->stream);
}

occplan_status output_finish(cli *c)
{
    if (!c->stream) {
        TRY(output_open(c));
        if (c->json) {
            output_json(c, c->json, true);
            fputc('\n', c->stream);
        } else {
            write_document(c);
        }
    }
    FILE *stream = g_steal_pointer(&c->stream);
    bool failed = ferror(stream);
    failed = (stream == stdout ? fflush(stream) : fclose(stream)) != 0 || failed;
    if (failed || (c->draft && rename(c->draft, flag(c, "output")) != 0))
        return cannot_write(c);
    g_clear_pointer(&c->draft, g_free);
    return OCCPLAN_OK;
}

void output_abandon(cli *c)
{
    if (c->stream && c->stream != stdout)
        fclose(c->stream);
    if (c->draft)
        unlink(c->draft);
    g_free(c->draft);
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
