#include "answers/gates/histories.h"

#include "readers/kernel_names.h"

static void history_free(gpointer data)
{
    history *h = data;
    if (!h)
        return;
    g_array_unref(h->before);
    g_ptr_array_unref(h->cells);
    g_free(h);
}

typedef struct {
    GPtrArray *list;
    GHashTable *by_key;
} grouping;

static grouping grouping_new(void)
{
    return (grouping){g_ptr_array_new_with_free_func(history_free),
                      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

/* It takes `key` over. */
static history *history_of(grouping *g, char *key)
{
    history *h = g_hash_table_lookup(g->by_key, key);
    if (!h) {
        h = g_new(history, 1);
        *h = (history){g_array_new(FALSE, FALSE, sizeof(earlier)), g_ptr_array_new()};
        g_ptr_array_add(g->list, h);
    }
    g_hash_table_insert(g->by_key, key, h);
    return h;
}

static bool is_leftover(const history *h)
{
    return !h->before->len != !h->cells->len;
}

static bool has_gone_and_come(const GPtrArray *histories)
{
    bool gone = false;
    bool come = false;
    for (size_t i = 0; i < histories->len; i++) {
        const history *h = histories->pdata[i];
        gone = gone || (is_leftover(h) && h->before->len);
        come = come || (is_leftover(h) && h->cells->len);
    }
    return gone && come;
}

static void move_into(history *to, history *from)
{
    g_array_append_vals(to->before, from->before->data, from->before->len);
    g_ptr_array_extend(to->cells, from->cells, NULL, NULL);
    g_array_set_size(from->before, 0);
    g_ptr_array_set_size(from->cells, 0);
}

/* What is left of a name or a path when one kind of change is overlooked. */
typedef struct {
    char *(*key_of)(const char *text);
    bool must_be_alone; /* those that have their pair count as rivals too */
} likeness;

typedef struct {
    history *gone, *come;
    size_t count;
} candidates;

/* Joins one that has gone with one that has come, where no third is like them. `text_of` gives the
 * name or the path. */
static void join_alike(survey *s, GPtrArray *histories,
                       const char *(*text_of)(survey *s, const history *h), likeness like)
{
    if (!has_gone_and_come(histories))
        return;
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < histories->len; i++) {
        history *h = histories->pdata[i];
        if (!is_leftover(h) && !(like.must_be_alone && h->cells->len))
            continue;
        g_autofree char *key = like.key_of(text_of(s, h));
        candidates *c = g_hash_table_lookup(by_key, key);
        if (!c)
            g_hash_table_insert(by_key, g_steal_pointer(&key), c = g_new0(candidates, 1));
        c->count++;
        if (is_leftover(h))
            *(h->cells->len ? &c->come : &c->gone) = h;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, by_key);
    for (candidates *c = NULL; g_hash_table_iter_next(&each, NULL, (void **)&c);)
        if (c->count == 2 && c->gone && c->come)
            move_into(c->come, c->gone);
}

/* Each run of digits becomes one 0. */
static char *without_numbers(char *text)
{
    char *to = text;
    for (const char *c = text; *c; c++)
        if (!g_ascii_isdigit(*c) || !g_ascii_isdigit(c[1]))
            *to++ = (char)(g_ascii_isdigit(*c) ? '0' : *c);
    *to = '\0';
    return text;
}

static char *plain_form(const char *name, size_t form)
{
    g_auto(GStrv) forms = occplan_name_forms(name);
    return occplan_plain_name(forms[form]);
}

static char *without_parameters(const char *name)
{
    return plain_form(name, FORM_QUALIFIED);
}

/* Overloads mostly differ from the start, and parameters are mostly added at the end. */
static char *with_first_parameter(const char *name)
{
    g_auto(GStrv) forms = occplan_name_forms(name);
    size_t head = strlen(forms[FORM_QUALIFIED]);
    const char *whole = forms[FORM_WITH_PARAMETERS];
    g_autofree char *start = g_strndup(whole, head + strcspn(whole + head, ",)"));
    return occplan_plain_name(start);
}

static char *without_namespace(const char *name)
{
    return plain_form(name, FORM_UNQUALIFIED);
}

/* tile<float, 32> is like tile<float, 64>, but pass1 is not like pass2. */
static char *without_constants(const char *name)
{
    g_autofree char *bare = plain_form(name, FORM_BARE);
    g_autofree char *masked = without_numbers(without_parameters(name));
    return g_strconcat(bare, " ", masked, NULL);
}

static char *without_template_arguments(const char *name)
{
    return plain_form(name, FORM_TEMPLATE);
}

static const char *name_of(survey *s, const history *h)
{
    return h->cells->len ? ((const cell *)h->cells->pdata[0])->public.name
                         : occplan_survey_name(s, earlier_at(h->before, 0).kernel->symbol);
}

/* One template may serve for many unrelated kernels, as PyTorch's do, so another type in it shows
 * the same kernel only if it has no other use. */
static void follow_new_names(survey *s, GPtrArray *histories)
{
    static const likeness likenesses[] = {{without_parameters, false},
                                          {with_first_parameter, false},
                                          {without_constants, false},
                                          {without_namespace, false},
                                          {without_template_arguments, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(likenesses); i++)
        join_alike(s, histories, name_of, likenesses[i]);
}

static const char *earlier_file(const history *h, size_t index)
{
    const char *file = build_of(earlier_at(h->before, index).kernel)->file;
    return file ? file : "";
}

static const char *present_file(const history *h, size_t index)
{
    const occplan_cell *c = h->cells->pdata[index];
    const char *file = c->kernel && build_of(c->kernel)->file ? build_of(c->kernel)->file : c->file;
    return file ? file : "";
}

static const char *file_of(G_GNUC_UNUSED survey *s, const history *h)
{
    return h->cells->len ? present_file(h, 0) : earlier_file(h, 0);
}

static char *without_version(const char *path)
{
    return without_numbers(g_path_get_basename(path));
}

static bool is_in_several_files(const history *h)
{
    bool several = false;
    for (size_t i = 1; !several && i < h->before->len; i++)
        several = !g_str_equal(earlier_file(h, i), earlier_file(h, 0));
    for (size_t i = 1; !several && i < h->cells->len; i++)
        several = !g_str_equal(present_file(h, i), present_file(h, 0));
    return several;
}

/* A history for each file. The files that are left over on both sides make one together. */
static GPtrArray *split_by_file(survey *s, const history *whole)
{
    grouping files = grouping_new();
    for (size_t i = 0; i < whole->before->len; i++)
        g_array_append_vals(history_of(&files, g_strdup(earlier_file(whole, i)))->before,
                            &g_array_index(whole->before, earlier, i), 1);
    for (size_t i = 0; i < whole->cells->len; i++)
        g_ptr_array_add(history_of(&files, g_strdup(present_file(whole, i)))->cells,
                        whole->cells->pdata[i]);
    g_hash_table_unref(files.by_key);
    join_alike(s, files.list, file_of, (likeness){g_path_get_basename, false});
    join_alike(s, files.list, file_of, (likeness){without_version, false});
    history *rest = NULL;
    for (size_t i = 0; i < files.list->len; i++) {
        history *h = files.list->pdata[i];
        if (is_leftover(h) && rest)
            move_into(rest, h);
        else if (is_leftover(h))
            rest = h;
    }
    return files.list;
}

static GPtrArray *group_by_symbol(survey *s, const baseline *b, bool any_name)
{
    grouping kernels = grouping_new();
    const occplan_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = any_build_at(b->kernels, i)); i++) {
        earlier e = {kernel, b->records ? &g_array_index(b->records, record, i) : NULL};
        if (g_str_equal(kernel->symbol, UNNAMED_KERNEL) || occplan_survey_chooses(s, kernel))
            g_array_append_val(
                history_of(&kernels, occplan_kernel_identity(kernel->symbol))->before, e);
    }
    any_name = any_name && kernels.list->len == 1;
    const char *last_symbol = NULL;
    history *h = any_name ? kernels.list->pdata[0] : NULL;
    for (size_t i = 0; i < s->cells->len; i++) {
        cell *c = cell_at(s->cells, i);
        const char *symbol = c->public.kernel ? c->public.kernel->symbol : UNNAMED_KERNEL;
        if (!h || (!any_name && symbol != last_symbol))
            h = history_of(&kernels, occplan_kernel_identity(last_symbol = symbol));
        g_ptr_array_add(h->cells, c);
    }
    g_hash_table_unref(kernels.by_key);
    return kernels.list;
}

static void keep_unless_empty(GPtrArray *kept, GPtrArray *from, size_t index)
{
    const history *h = from->pdata[index];
    if (h->before->len || h->cells->len)
        g_ptr_array_add(kept, g_steal_pointer(&from->pdata[index]));
}

GPtrArray *occplan_find_histories(survey *s, const baseline *b, bool any_name)
{
    g_autoptr(GPtrArray) kernels = group_by_symbol(s, b, any_name);
    follow_new_names(s, kernels);
    GPtrArray *histories = g_ptr_array_new_with_free_func(history_free);
    for (size_t i = 0; i < kernels->len; i++) {
        const history *h = kernels->pdata[i];
        if (is_leftover(h) || !is_in_several_files(h)) {
            keep_unless_empty(histories, kernels, i);
            continue;
        }
        g_autoptr(GPtrArray) files = split_by_file(s, h);
        for (size_t f = 0; f < files->len; f++)
            keep_unless_empty(histories, files, f);
    }
    return histories;
}
