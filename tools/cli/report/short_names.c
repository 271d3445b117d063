/* A library's kernels differ deep inside their templates, so a name is cut down to its function and
 * the word that the fewest of the other names have. */
#include "report/kernels.h"

#include "survey/kernel_names.h"

enum {
    WIDTH = 48,
    START_WIDTH = 22,
    LEAD_IN = 14,
    SHORTEST_WORD = 4
};

#define WORD_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* "a::f<b::c>" as "f<c>". */
static char *without_namespaces(const char *name)
{
    g_auto(GStrv) forms = occplan_name_forms(name);
    g_autoptr(GString) text = g_string_new(forms[FORM_QUALIFIED]);
    g_string_replace(text, "(anonymous namespace)::", "", 0);
    g_string_replace(text, "<unnamed>::", "", 0);
    const char *returned = strstr(text->str, ">::type ");
    bool has_return_type = returned && g_str_has_prefix(text->str, "std::enable_if");
    GString *bare = g_string_new(NULL);
    for (const char *at = has_return_type ? returned + strlen(">::type ") : text->str; *at;) {
        size_t word = strspn(at, WORD_LETTERS);
        if (word && g_str_has_prefix(at + word, "::"))
            word += 2;
        else
            g_string_append_len(bare, at, (gssize)(word = MAX(word, 1)));
        at += word;
    }
    return g_string_free(bare, FALSE);
}

/* Those inside its templates, each once, in their order. */
static GPtrArray *words_of(const char *bare)
{
    static const char *const types[] = {"unsigned", "const", "false", "true", "void", NULL};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    size_t length = 0;
    for (const char *at = bare + strcspn(bare, "<"); *at; at += MAX(length, 1)) {
        g_autofree char *word = g_strndup(at, length = strspn(at, WORD_LETTERS));
        if (length >= SHORTEST_WORD && g_ascii_isalpha(*word) && !g_strv_contains(types, word) &&
            !g_hash_table_contains(seen, word)) {
            g_hash_table_add(seen, word);
            g_ptr_array_add(words, g_steal_pointer(&word));
        }
    }
    return words;
}

/* A long word is most likely a functor's name, so it goes before a short one that is as rare. */
static const char *rarest(const GPtrArray *words, GHashTable *counts)
{
    const char *best = NULL;
    double least = G_MAXDOUBLE;
    for (size_t i = 0; i < words->len; i++) {
        double cost = (double)(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, words->pdata[i])) + 1) /
                      (double)MIN(strlen(words->pdata[i]), 16);
        best = cost < least ? words->pdata[i] : best;
        least = MIN(least, cost);
    }
    return best;
}

static const char *cut_to(document *doc, const char *text, glong width)
{
    const char *valid = doc_text(doc, "%s", text);
    if (g_utf8_strlen(valid, -1) <= width)
        return valid;
    return doc_text(doc, "%.*s..", (int)(g_utf8_offset_to_pointer(valid, width - 2) - valid),
                    valid);
}

static const char *shorten(document *doc, const char *bare, const char *word)
{
    if (strlen(bare) <= WIDTH || !word)
        return cut_to(doc, bare, WIDTH);
    glong room = MAX(WIDTH - 4 - (glong)strlen(word), 20);
    const char *function = cut_to(doc, doc_text(doc, "%.*s", (int)strcspn(bare, "<"), bare), room);
    const char *shown = cut_to(doc, word, WIDTH - 4 - g_utf8_strlen(function, -1));
    return doc_text(doc, "%s<%s%s>", function, shown, g_str_has_suffix(shown, "..") ? "" : "..");
}

static size_t common_start(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* For a name that came out like another: its start, and the place where it first differs from the
 * most similar one. */
static const char *show_difference(document *doc, const GPtrArray *bare, const GPtrArray *shortened,
                                   size_t index)
{
    const char *own = bare->pdata[index];
    size_t shared = 0;
    for (size_t i = 0; i < bare->len; i++)
        if (i != index && g_str_equal(shortened->pdata[i], shortened->pdata[index]))
            shared = MAX(shared, common_start(own, bare->pdata[i]));
    if (shared < START_WIDTH + LEAD_IN)
        return shortened->pdata[index];
    size_t from = shared;
    while (from > shared - LEAD_IN && g_ascii_isalnum(own[from - 1]))
        from--;
    return doc_text(doc, "%s%s", cut_to(doc, own, START_WIDTH),
                    cut_to(doc, own + from, WIDTH - START_WIDTH));
}

static size_t count_one(GHashTable *counts, const char *text)
{
    size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, text)) + 1;
    g_hash_table_insert(counts, g_strdup(text), GSIZE_TO_POINTER(count));
    return count;
}

GHashTable *shorten_names(document *doc, const GPtrArray *names)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    g_autoptr(GPtrArray) bare = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) shortened = g_ptr_array_new();
    GHashTable *shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names->len; i++)
        if (g_hash_table_add(shown, names->pdata[i]))
            g_ptr_array_add(whole, names->pdata[i]);
    for (size_t i = 0; i < whole->len; i++) {
        g_ptr_array_add(bare, without_namespaces(whole->pdata[i]));
        GPtrArray *own = words_of(bare->pdata[i]);
        g_ptr_array_add(words, own);
        for (size_t w = 0; w < own->len; w++)
            count_one(counts, own->pdata[w]);
    }
    for (size_t i = 0; i < whole->len; i++)
        g_ptr_array_add(shortened,
                        (void *)shorten(doc, bare->pdata[i], rarest(words->pdata[i], counts)));
    for (size_t i = 0; i < whole->len; i++) {
        const char *name = show_difference(doc, bare, shortened, i);
        size_t use = count_one(uses, name);
        g_hash_table_insert(shown, whole->pdata[i],
                            (void *)(use > 1 ? doc_text(doc, "%s #%zu", name, use) : name));
    }
    return shown;
}
