/* From the command line to a command, its flags and its operands. */
#include "cli.h"

static GPtrArray *options_of(const command *const *list, size_t count)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; i < count && list[i]; i++)
        for (const option *const *table = list[i]->options; *table; table++)
            for (const option *o = *table; o->name; o++)
                g_ptr_array_add(all, (void *)o);
    return all;
}

static const option *find_option(const GPtrArray *options, const char *word)
{
    size_t length = strcspn(word + 2, "=");
    for (size_t i = 0; word[1] == '-' && i < options->len; i++) {
        const option *o = options->pdata[i];
        if (strncmp(o->name, word + 2, length) == 0 && !o->name[length])
            return o;
    }
    return NULL;
}

static occplan_status refuse_unknown(const GPtrArray *options, const char *given,
                                     occplan_error *error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < options->len; i++) {
        g_autofree char *name = g_strconcat("--", ((const option *)options->pdata[i])->name, NULL);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(given, MIN(strcspn(given, "="), 60));
    g_autofree char *suggestion = occplan_suggestion(name, (const char *const *)names->pdata);
    return BAD_INPUT(error, "unknown flag %s%s", name,
                     *suggestion ? suggestion : "; see occplan --help");
}

static bool runs_program(const char *name)
{
    for (size_t i = 0; name && commands[i]; i++)
        if (g_str_equal(commands[i]->name, name))
            return commands[i]->runs_program;
    return false;
}

/* Flags may come before the command's name. GLib would also take the next flag for a missing
 * value, and ignore a value given to a switch. `*program` is set to a command line that is to be
 * run. */
static occplan_status scan(char **argv, const char **name, GPtrArray *given, char ***program,
                           occplan_error *error)
{
    g_autoptr(GPtrArray) all = options_of(commands, SIZE_MAX);
    char **word = argv + 1;
    for (; *word && !g_str_equal(*word, "--"); word++) {
        if (**word != '-' && runs_program(*name))
            break;
        if (**word != '-' || !(*word)[1]) {
            *name = *name ? *name : *word;
            continue;
        }
        const char *spelled = g_str_equal(*word, "-h") ? "--help" : *word;
        const option *o = find_option(all, spelled);
        if (!o)
            return refuse_unknown(all, spelled, error);
        bool attached = strchr(spelled, '=');
        if (!o->value && attached)
            return BAD_INPUT(error, "--%s: takes no value", o->name);
        if (o->value && !attached && (!*++word || g_str_has_prefix(*word, "--")))
            return BAD_INPUT(error, "--%s: needs a value (%s)", o->name, o->value);
        g_ptr_array_add(given, (void *)spelled);
    }
    word += *word && g_str_equal(*word, "--");
    *name = *name || !*word ? *name : *word++;
    *program = runs_program(*name) ? word : NULL;
    return OCCPLAN_OK;
}

static occplan_status find_command(cli *c, const char *name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; (c->command = commands[i]); i++) {
        if (!name || g_str_equal(c->command->name, name))
            return OCCPLAN_OK;
        g_ptr_array_add(names, (void *)c->command->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *suggestion = occplan_suggestion(name, (const char *const *)names->pdata);
    return BAD_INPUT(c->error, "unknown command '%.60s'%s", name,
                     g_file_test(name, G_FILE_TEST_EXISTS)
                         ? "; to read that file, use occplan inspect"
                     : *suggestion ? suggestion
                                   : "; see occplan --help");
}

static void switch_on(cli *c, const char *name)
{
    g_hash_table_insert(c->flags, (void *)name, g_strsplit("true", " ", -1));
}

static occplan_status parse_own(cli *c, char **argv, const GPtrArray *options)
{
    g_autofree GStrv *values = g_new0(GStrv, options->len);
    g_autofree gboolean *switches = g_new0(gboolean, options->len);
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, options->len + 2);
    /* As file names, values are not converted to another character set. */
    for (size_t i = 0; i < options->len; i++) {
        const option *o = options->pdata[i];
        entries[i] =
            (GOptionEntry){.long_name = o->name,
                           .arg = o->value ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
                           .arg_data = o->value ? (void *)&values[i] : &switches[i]};
    }
    entries[options->len] = (GOptionEntry){.long_name = G_OPTION_REMAINING,
                                           .arg = G_OPTION_ARG_FILENAME_ARRAY,
                                           .arg_data = &c->operands};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) words = g_strdupv(argv);
    for (char **word = words + (c->program ? c->program - argv : g_strv_length(argv)); *word;
         word++)
        g_clear_pointer(word, g_free);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &words, &failure))
        return BAD_INPUT(c->error, "%s", failure->message);
    for (size_t i = 0; i < options->len; i++)
        if (switches[i])
            switch_on(c, entries[i].long_name);
        else if (values[i])
            g_hash_table_insert(c->flags, (void *)entries[i].long_name, values[i]);
    return OCCPLAN_OK;
}

static occplan_status take_operands(cli *c)
{
    const command *chosen = c->command;
    g_auto(GStrv) with_name = g_steal_pointer(&c->operands);
    c->operands = with_name && *with_name ? g_strdupv(with_name + 1) : g_new0(char *, 1);
    if (c->program)
        return *c->program && !*c->operands
                   ? OCCPLAN_OK
                   : BAD_INPUT(c->error, "%s needs -- %s", chosen->name, chosen->operands);
    if (*c->operands && !chosen->operands)
        return BAD_INPUT(c->error, "%s takes only flags, not '%.60s'", chosen->name, *c->operands);
    if (!*c->operands && chosen->operands && *chosen->operands != '[')
        return BAD_INPUT(c->error, "%s needs %s ('-' is standard input)", chosen->name,
                         chosen->operands);
    return OCCPLAN_OK;
}

occplan_status parse_arguments(cli *c, char **argv)
{
    const char *name = NULL;
    g_autoptr(GPtrArray) given = g_ptr_array_new();
    TRY(scan(argv, &name, given, &c->program, c->error));
    TRY(find_command(c, name));
    if (g_ptr_array_find_with_equal_func(given, "--version", g_str_equal, NULL))
        switch_on(c, "version");
    else if (g_ptr_array_find_with_equal_func(given, "--licenses", g_str_equal, NULL))
        switch_on(c, "licenses");
    else if (!argv[1] || g_ptr_array_find_with_equal_func(given, "--help", g_str_equal, NULL))
        switch_on(c, "help");
    if (g_hash_table_size(c->flags))
        return OCCPLAN_OK;
    g_autoptr(GPtrArray) own = options_of(&c->command, 1);
    for (size_t i = 0; i < given->len; i++) {
        const char *word = given->pdata[i];
        if (!find_option(own, word))
            return BAD_INPUT(c->error, "%.*s: does not apply to %s; see occplan %s --help",
                             (int)strcspn(word, "="), word, c->command->name, c->command->name);
    }
    TRY(parse_own(c, argv, own));
    return take_operands(c);
}
