#include "cli.h"

#include "device/experiments.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    EXIT_ANSWERED = 0,
    EXIT_ANSWERED_NO = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NO_GPU = 3,
    EXIT_SIGNALLED = 128
};

extern const char licence_texts[];

static occplan_status choose_format(cli *c)
{
    static const char *const names[] = {"text", "json", "markdown", "html", NULL};
    const char *name = flag(c, "format");
    if (flag(c, "json") && name && !g_str_equal(name, "json"))
        return BAD_INPUT(c->error, "--format: contradicts --json");
    name = flag(c, "json") ? "json" : name ? name : "text";
    for (report_format format = 0; names[format]; format++)
        if (g_ascii_strcasecmp(name, names[format]) == 0) {
            c->format = format;
            return OCCPLAN_OK;
        }
    return BAD_INPUT(c->error, "--format: '%.40s' is not text, json, markdown or html", name);
}

static occplan_status answer(cli *c, result *r, char **argv)
{
    const command *chosen = c->command;
    if (!chosen->report && c->format != FORMAT_TEXT && c->format != FORMAT_JSON)
        return BAD_INPUT(c->error, "--format: %s", chosen->only_formats);
    r->answer = g_malloc0(chosen->answer_size);
    occplan_status status = chosen->run(c, r);
    for (size_t i = 0; c->survey && i < c->survey->warnings->len; i++)
        warn("%s", (char *)c->survey->warnings->pdata[i]);
    if (status == OCCPLAN_OK)
        status = show_result(c, r, argv);
    if (chosen->clear)
        chosen->clear(r->answer);
    g_free(r->answer);
    return status == OCCPLAN_OK && r->spoilt ? OCCPLAN_BAD_INPUT : status;
}

static occplan_status run(cli *c, result *r, char **argv)
{
    TRY(parse_arguments(c, argv));
    if (flag(c, "version")) {
        printf("occplan %s\n", occplan_version());
        return finish_standard_output(c);
    }
    if (flag(c, "licenses")) {
        fputs(licence_texts, stdout);
        return finish_standard_output(c);
    }
    if (flag(c, "help")) {
        print_help(c->command);
        return finish_standard_output(c);
    }
    warn_of_repeated_flags(c);
    TRY(choose_format(c));
    TRY(guard_written_files(c));
    g_autoptr(occplan_catalog) catalog = flag(c, "catalog") ? occplan_catalog_new() : NULL;
    if (catalog)
        TRY_AT(occplan_catalog_load(catalog, flag(c, "catalog"), c->error), c->error, "--catalog");
    c->source.catalog = catalog;
    return answer(c, r, argv);
}

/* A shell tells a signal from a status, and stops a script on Ctrl-C only for the signal. */
static int end_like(int ending)
{
    if (WIFEXITED(ending))
        return WEXITSTATUS(ending);
    sigset_t none;
    sigemptyset(&none);
    prctl(PR_SET_DUMPABLE, 0); /* the core that matters is the program's */
    signal(WTERMSIG(ending), SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(WTERMSIG(ending));
    return EXIT_SIGNALLED + WTERMSIG(ending);
}

int main(int argc, char **argv)
{
    (void)argc;
    occplan_error error = {0};
    g_autoptr(GHashTable) flags =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_strfreev);
    cli c = {.flags = flags, .source.ask_device = occplan_ask_device, .error = &error};
    result r = {0};
    occplan_status status = run(&c, &r, argv);
    survey_free(c.survey);
    g_strfreev(c.operands);
    if (status != OCCPLAN_OK)
        warn("%s", error.message);
    if (r.ending)
        return end_like(r.ending);
    if (status == OCCPLAN_OK)
        return r.no ? EXIT_ANSWERED_NO : r.blank ? EXIT_NO_GPU : EXIT_ANSWERED;
    return status == OCCPLAN_NO_GPU || status == OCCPLAN_GPU_ERROR ? EXIT_NO_GPU : EXIT_BAD_INPUT;
}
