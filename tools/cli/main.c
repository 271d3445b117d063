#include "cli.h"

#include "device/experiments.h"
#include "recorder/replay/replay.h"
#include "support/guard.h"

#include <jansson.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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
    const char *name = flag(c->q, "format");
    if (flag(c->q, "json") && name && !g_str_equal(name, "json"))
        return BAD_INPUT(c->q->error, "--format: contradicts --json");
    name = flag(c->q, "json") ? "json" : name ? name : "text";
    for (report_format format = 0; names[format]; format++)
        if (g_ascii_strcasecmp(name, names[format]) == 0) {
            c->format = format;
            return OCCPLAN_OK;
        }
    return BAD_INPUT(c->q->error, "--format: '%.40s' is not text, json, markdown or html", name);
}

static void warn_of_repeated_flags(const cli *c)
{
    for (const option *const *table = c->command->options; *table; table++)
        for (const option *o = *table; o->name; o++) {
            GStrv values = g_hash_table_lookup(c->q->flags, o->name);
            bool is_list = c->command->lists_gpus &&
                           (g_str_equal(o->name, "gpu") || g_str_equal(o->name, "arch"));
            if (!values || !values[1] || is_list)
                continue;
            guint count = g_strv_length(values);
            g_autofree char *times = g_strdup_printf("%u times", count);
            warn(c->q, "--%s is given %s; the last, %.200s, is used", o->name,
                 count == 2 ? "twice" : times, values[count - 1]);
        }
}

static occplan_status ask_and_show(const cli *c, answer *a, char **argv)
{
    const command *chosen = c->command;
    if (!chosen->view && c->format != FORMAT_TEXT && c->format != FORMAT_JSON)
        return BAD_INPUT(c->q->error, "--format: %s", chosen->only_formats);
    bool flagged = chosen->with_flag.name && flag(c->q, chosen->with_flag.name);
    c->q->name = chosen->name;
    c->q->for_json = c->format == FORMAT_JSON;
    c->q->for_report = !c->q->for_json;
    asker *ask = c->q->program && chosen->ask_of_program ? chosen->ask_of_program : chosen->ask;
    TRY(question_ask(c->q, flagged ? chosen->with_flag.ask : ask, a));
    if (c->format == FORMAT_HTML)
        question_add_figures(c->q);
    TRY(show_answer(c, flagged ? chosen->with_flag.view : chosen->view, a, argv));
    return a->spoilt ? OCCPLAN_BAD_INPUT : OCCPLAN_OK;
}

static occplan_status run(cli *c, answer *a, char **argv)
{
    TRY(parse_arguments(c, argv));
    if (flag(c->q, "version")) {
        printf("occplan %s\n", occplan_version());
        return finish_standard_output(c);
    }
    if (flag(c->q, "licenses")) {
        fputs(licence_texts, stdout);
        return finish_standard_output(c);
    }
    if (flag(c->q, "help")) {
        print_help(c->command);
        return finish_standard_output(c);
    }
    warn_of_repeated_flags(c);
    TRY(choose_format(c));
    TRY(guard_written_files(c->q, c->command->reads_as_it_writes));
    occplan_catalog *catalog =
        flag(c->q, "catalog") ? KEEP(c->q, occplan_catalog_new(), occplan_catalog_free) : NULL;
    if (catalog)
        TRY_AT(occplan_catalog_load(catalog, flag(c->q, "catalog"), c->q->error), c->q->error,
               "--catalog");
    c->q->source.catalog = catalog;
    return ask_and_show(c, a, argv);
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

static void end_without_memory(void)
{
    fputs("occplan: out of memory\n", stderr);
    occplan_guard_remove_draft();
    _exit(EXIT_BAD_INPUT);
}

static void *allocate_or_end(size_t size)
{
    void *block = malloc(size);
    if (!block)
        end_without_memory();
    return block;
}

static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    if (strstr(message, "failed to allocate"))
        end_without_memory();
    g_log_default_handler(domain, level, message, data);
}

/* Otherwise GLib ends with a signal, and Jansson leaves values out. */
static void expect_memory_to_run_out(void)
{
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    json_set_alloc_funcs(allocate_or_end, free);
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[0], REPLAY_NAME))
        _exit(replay_serve(argv[1]));
    expect_memory_to_run_out();
    g_autoptr(question) q = question_new("--");
    q->source.ask_device = occplan_ask_device;
    q->warn = print_warning;
    q->progress = show_progress;
    answer a = {0};
    occplan_status status = run(&(cli){.q = q}, &a, argv);
    if (status != OCCPLAN_OK)
        print_warning(q->error->message);
    if (a.ending)
        return end_like(a.ending);
    if (status == OCCPLAN_OK)
        return a.no ? EXIT_ANSWERED_NO : a.blank ? EXIT_NO_GPU : EXIT_ANSWERED;
    return status == OCCPLAN_NO_GPU || status == OCCPLAN_GPU_ERROR ? EXIT_NO_GPU : EXIT_BAD_INPUT;
}
