/* A library's kernels differ deep inside their templates, so a name is cut down to its function and
 * the word that the fewest of the other names have. */
#include "report/kernels.h"

#include "survey/kernel_names.h"

enum {
    WIDTH = 48,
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
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    size_t length = 0;
    for (const char *at = bare + strcspn(bare, "<"); *at; at += MAX(length, 1)) {
        g_autofree char *word = g_strndup(at, length = strspn(at, WORD_LETTERS));
        if (length >= SHORTEST_WORD && !g_hash_table_contains(seen, word)) {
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

GHashTable *shorten_names(document *doc, const GPtrArray *names)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) different = g_ptr_array_new();
    GHashTable *shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names->len; i++)
        if (g_hash_table_add(shown, names->pdata[i]))
            g_ptr_array_add(different, names->pdata[i]);
    for (size_t i = 0; i < different->len; i++) {
        g_autofree char *bare = without_namespaces(different->pdata[i]);
        g_autoptr(GPtrArray) words = words_of(bare);
        for (size_t w = 0; w < words->len; w++)
            g_hash_table_insert(
                counts, g_strdup(words->pdata[w]),
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, words->pdata[w])) +
                                 1));
    }
    for (size_t i = 0; i < different->len; i++) {
        g_autofree char *bare = without_namespaces(different->pdata[i]);
        g_autoptr(GPtrArray) words = words_of(bare);
        const char *name = shorten(doc, bare, rarest(words, counts));
        size_t use = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, name)) + 1;
        g_hash_table_insert(uses, (void *)name, GSIZE_TO_POINTER(use));
        g_hash_table_insert(shown, different->pdata[i],
                            (void *)(use > 1 ? doc_text(doc, "%s #%zu", name, use) : name));
    }
    return shown;
}
