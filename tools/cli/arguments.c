/* From the command line to a command, its flags and its operands. Flags may come before the
 * command's name, so GLib is told of every command's; a name is a switch in all or in none. */
#include "cli.h"

typedef struct {
    cli *c;
    char **argv;
    GOptionContext *context;
    GHashTable *known;
    GPtrArray *operands; /* the first is the command's name */
} parser;

/* By name. */
static GHashTable *options_of(const command *const *list, size_t count)
{
    GHashTable *all = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count && list[i]; i++)
        for (const option *const *table = list[i]->options; *table; table++)
            /* Most tables are shared, and need to be listed only once. */
            for (const option *o = *table; o->name && g_hash_table_lookup(all, o->name) != o; o++)
                g_hash_table_insert(all, (void *)o->name, (void *)o);
    return all;
}

static const option *find_option(GHashTable *options, const char *word)
{
    return g_str_has_prefix(word, "--") ? g_hash_table_lookup(options, word + 2) : NULL;
}

static occplan_status refuse_flag(const parser *p, const char *word)
{
    g_autofree char *name = g_strndup(word, MIN(strcspn(word, "="), 60));
    const option *o = find_option(p->known, name);
    if (o)
        return BAD_INPUT(p->c->q->error, "%s: needs a value (%s)", name, o->value);
    g_auto(GStrv) names = (GStrv)g_hash_table_get_keys_as_array(p->known, NULL);
    for (char **each = names; *each; each++)
        *each = g_strconcat("--", *each, NULL);
    g_autofree char *suggestion = occplan_suggestion(name, (const char *const *)names);
    return BAD_INPUT(p->c->q->error, "unknown flag %s%s", name,
                     *suggestion ? suggestion : "; see occplan --help");
}

static occplan_status find_command(cli *c, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; (c->command = commands[i]); i++) {
        if (g_strcmp0(c->command->name, name) == 0)
            return OCCPLAN_OK;
        g_ptr_array_add(names, (void *)c->command->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *suggestion = occplan_suggestion(name, (const char *const *)names->pdata);
    return BAD_INPUT(c->q->error, "unknown command '%.60s'%s", name,
                     g_file_test(name, G_FILE_TEST_EXISTS)
                         ? "; to read that file, use occplan inspect"
                     : *suggestion ? suggestion
                                   : "; see occplan --help");
}

/* `word` is the flag, or empty for an operand. */
static gboolean take(const char *word, const char *value, void *data, GError **unused)
{
    (void)unused;
    parser *p = data;
    const option *o = find_option(p->known, word);
    if (!o) {
        /* From the name of the program that is to be run, flags are that program's. */
        if (!p->operands->len && find_command(p->c, value) == OCCPLAN_OK)
            g_option_context_set_strict_posix(p->context, p->c->command->runs_program);
        g_ptr_array_add(p->operands, g_strdup(value));
        return TRUE;
    }
    /* GLib takes the next flag for a missing value. */
    if (value && g_str_has_prefix(value, "--") && g_strv_contains((const char **)p->argv, value))
        return refuse_flag(p, word) == OCCPLAN_OK;
    if (value || !flag(p->c->q, o->name))
        add_flag(p->c->q, o->name, value ? value : "true");
    return TRUE;
}

static void add_entry(void *word, void *described, void *group)
{
    const option *o = described;
    /* As file names, values are not converted to another character set. */
    int kind = !word || o->value ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG;
    GOptionEntry entries[2] = {
        {word ? o->name : G_OPTION_REMAINING, 0, kind, G_OPTION_ARG_CALLBACK, take, NULL, NULL}};
    g_option_group_add_entries(group, entries);
}

static occplan_status parse(parser *p)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, p, NULL);
    g_hash_table_foreach(p->known, add_entry, group);
    add_entry(NULL, NULL, group);
    g_option_context_set_main_group(p->context, group);
    g_option_context_set_help_enabled(p->context, FALSE);
    g_option_context_set_ignore_unknown_options(p->context, TRUE);
    g_auto(GStrv) left = g_strdupv(p->argv);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(p->context, &left, &failure))
        return failure->code == G_OPTION_ERROR_BAD_VALUE
                   ? refuse_flag(p, p->argv[g_strv_length(p->argv) - 1])
                   : OCCPLAN_BAD_INPUT;
    /* As a short flag, -h would be found inside a mistyped -threads. */
    for (char **word = left + 1; *word; word++)
        if (!g_str_equal(*word, "-h"))
            return refuse_flag(p, *word);
    if (left[1] || !p->argv[1])
        take("--help", NULL, p, NULL);
    return p->c->command ? OCCPLAN_OK : OCCPLAN_BAD_INPUT;
}

static occplan_status check_usage(const parser *p)
{
    cli *c = p->c;
    const command *chosen = c->command;
    g_autoptr(GHashTable) own = options_of(&chosen, 1);
    for (char **word = p->argv + 1; *word && word != c->q->program; word++) {
        g_autofree char *name = g_strndup(*word, strcspn(*word, "="));
        const option *o = find_option(p->known, name);
        if (o && flag(c->q, o->name) && !find_option(own, name))
            return BAD_INPUT(c->q->error, "%s: does not apply to %s; see occplan %s --help", name,
                             chosen->name, chosen->name);
        if (o && !o->value && strchr(*word, '=')) /* GLib ignores it */
            return BAD_INPUT(c->q->error, "%s: takes no value", name);
    }
    if (*c->q->operands && !chosen->operands)
        return BAD_INPUT(c->q->error, "%s takes only flags, not '%.60s'", chosen->name,
                         *c->q->operands);
    if (*c->q->operands || !chosen->operands || *chosen->operands == '[')
        return OCCPLAN_OK;
    return BAD_INPUT(c->q->error,
                     c->q->program ? "%s needs -- %s" : "%s needs %s ('-' is standard input)",
                     chosen->name, c->q->program ? PROGRAM_OPERANDS : chosen->operands);
}

occplan_status parse_arguments(cli *c, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GHashTable) known = options_of(commands, SIZE_MAX);
    g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(g_free);
    parser p = {c, argv, context, known, operands};
    c->command = commands[0];
    TRY(parse(&p));
    if (flag(c->q, "version") || flag(c->q, "licenses") || flag(c->q, "help"))
        return OCCPLAN_OK;
    if (operands->len)
        g_ptr_array_remove_index(operands, 0);
    char **rest = argv + g_strv_length(argv) - operands->len;
    if (c->command->runs_program || (c->command->ask_of_program && g_str_equal(rest[-1], "--")))
        c->q->program = rest;
    g_ptr_array_add(operands, NULL);
    c->q->operands = (GStrv)g_ptr_array_steal(operands, NULL);
    return check_usage(&p);
}
