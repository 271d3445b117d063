#include "cli.h"

#include "device/experiments.h"

enum {
    EXIT_ANSWERED = 0,
    EXIT_ANSWERED_NO = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NO_GPU = 3
};

/* Takes the command's name off the operands. */
static occplan_status choose_command(cli *c)
{
    char **operands = c->args.operands;
    c->command = commands;
    if (!*operands)
        return OCCPLAN_OK;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; c->command->name && !g_str_equal(c->command->name, *operands); c->command++)
        g_ptr_array_add(names, (void *)c->command->name);
    if (!c->command->name) {
        g_ptr_array_add(names, NULL);
        g_autofree char *suggestion =
            occplan_suggestion(*operands, (const char *const *)names->pdata);
        return BAD_INPUT(c->error, "unknown command '%.60s'%s", *operands,
                         g_file_test(*operands, G_FILE_TEST_EXISTS)
                             ? "; to read that file, use occplan inspect"
                         : *suggestion ? suggestion
                                       : "; see occplan --help");
    }
    c->args.operands = g_strdupv(operands + 1);
    g_strfreev(operands);
    return OCCPLAN_OK;
}

static occplan_status choose_format(cli *c)
{
    static const char *const names[] = {"text", "json", "markdown", "html", NULL};
    const char *name = flag(c, "format");
    if (flag(c, "json") && name && !g_str_equal(name, "json"))
        return BAD_INPUT(c->error, "--format: contradicts --json");
    name = flag(c, "json") ? "json" : name ? name : "text";
    for (report_format format = 0; names[format]; format++)
        if (g_ascii_strcasecmp(name, names[format]) == 0) {
            c->doc = doc_new(format);
            return OCCPLAN_OK;
        }
    return BAD_INPUT(c->error, "--format: '%.40s' is not text, json, markdown or html", name);
}

/* For reports that travel without the terminal they were made in. */
static void add_reproduction(cli *c, char **argv)
{
    GString *line = g_string_new("occplan");
    for (char **word = argv + 1; *word; word++) {
        if (g_str_has_prefix(*word, "--format") || g_str_has_prefix(*word, "--output")) {
            word += !strchr(*word, '=') && word[1];
            continue;
        }
        const char *text = doc_text(c->doc, "%s", *word);
        bool plain =
            *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=,./+%")];
        g_autofree char *quoted = plain ? g_strdup(text) : g_shell_quote(text);
        g_string_append_printf(line, " %s", quoted);
    }
    int driver = c->asked_driver ? occplan_driver_version() : 0;
    doc_heading(c->doc, "To reproduce");
    doc_paragraph(c->doc, "occplan %s, %s", occplan_version(),
                  driver ? doc_text(c->doc, "with a driver for CUDA %d.%d.", driver / 1000,
                                    driver % 1000 / 10)
                         : "without using a GPU or a driver.");
    doc_verbatim(c->doc, g_string_append_c(line, '\n'));
}

static occplan_status run(cli *c, char **argv)
{
    TRY(parse_arguments(argv, &c->args, c->error));
    TRY(choose_command(c));
    if (flag(c, "version")) {
        printf("occplan %s\n", occplan_version());
        return OCCPLAN_OK;
    }
    if (flag(c, "help") || !argv[1]) {
        print_help(c->command);
        return OCCPLAN_OK;
    }
    TRY(check_arguments(&c->args, c->command->bit, c->command->name, c->error));
    if (*c->args.operands && !c->command->operands)
        return BAD_INPUT(c->error, "%s takes only flags, not '%.60s'", c->command->name,
                         *c->args.operands);
    if (!*c->args.operands && c->command->operands)
        return BAD_INPUT(c->error, "%s needs %s ('-' is standard input)", c->command->name,
                         c->command->operands);
    TRY(choose_format(c));
    if (flag(c, "catalog")) {
        c->catalog = occplan_catalog_new();
        TRY_AT(occplan_catalog_load(c->catalog, flag(c, "catalog"), c->error), c->error,
               "--catalog");
    }
    TRY(c->command->run(c));
    if (c->doc->format == FORMAT_MARKDOWN || c->doc->format == FORMAT_HTML)
        add_reproduction(c, argv);
    return output_finish(c);
}

int main(int argc, char **argv)
{
    (void)argc;
    occplan_error error = {0};
    cli c = {.error = &error};
    occplan_status status = run(&c, argv);
    if (status != OCCPLAN_OK) {
        output_abandon(&c);
        warn("%s", error.message);
    }
    json_decref(c.json);
    doc_free(c.doc);
    occplan_catalog_free(c.catalog);
    arguments_clear(&c.args);
    if (status == OCCPLAN_OK)
        return c.answered_no ? EXIT_ANSWERED_NO : EXIT_ANSWERED;
    return status == OCCPLAN_NO_GPU || status == OCCPLAN_GPU_ERROR ? EXIT_NO_GPU : EXIT_BAD_INPUT;
}
