/* A library's kernels differ deep inside their templates, so a name is cut down to its function and
 * the word that the fewest of the other names have. */
#include "show/reports/short_names.h"

#include "readers/kernel_names.h"
#include "show/document/layout.h"

enum {
    FAMILY_LETTERS = 22,
    LEAST_FUNCTION = 10,
    MOST_MARKS = 12,
    NARROWEST_LINE = 100, /* below that, a name had better wrap than be like another */
    MARGIN = 16,          /* of a line that a name has to itself */
    SHORTEST_WORD = 4
};

#define WORD_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

static GHashTable *counts_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static size_t count_of(GHashTable *counts, const char *text)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, text));
}

static size_t count_one(GHashTable *counts, const char *text)
{
    size_t count = count_of(counts, text) + 1;
    g_hash_table_insert(counts, g_strdup(text), GSIZE_TO_POINTER(count));
    return count;
}

/* "a::f<b::c>" as "f<c>". */
static char *drop_qualifiers(const char *name)
{
    g_autoptr(GString) text = g_string_new(name);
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

static char *without_namespaces(const char *name)
{
    g_auto(GStrv) forms = occplan_name_forms(name);
    return drop_qualifiers(forms[FORM_QUALIFIED]);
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
        double cost = (double)(count_of(counts, words->pdata[i]) + 1) /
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

static glong whole_line(const document *doc)
{
    return (doc->width ? (glong)CLAMP(doc->width, NARROWEST_LINE, FULL_WIDTH) : FULL_WIDTH) -
           MARGIN;
}

static const char *function_of(document *doc, const char *bare, size_t most)
{
    return doc_text(doc, "%.*s", (int)MIN(strcspn(bare, "<"), most), bare);
}

/* The function gives way to what is in the brackets, unless the name is too long even then. */
static const char *with_marks(document *doc, const char *bare, const char *marks, glong width)
{
    glong room = width - 2 - g_utf8_strlen(marks, -1);
    if (room < MIN((glong)strcspn(bare, "<"), LEAST_FUNCTION))
        room = CLAMP(room + whole_line(doc) - width, FAMILY_LETTERS, WIDEST_NAME);
    return doc_text(doc, strchr(bare, '<') ? "%s<%s>" : "%s(%s)",
                    cut_to(doc, function_of(doc, bare, SIZE_MAX), room), marks);
}

/* A function that no other name has is worth more than a word of its templates. */
static const char *shorten(document *doc, const char *bare, const char *word, bool alone,
                           glong width)
{
    glong function = (glong)strcspn(bare, "<");
    glong room = width - 2 - (alone ? function : MIN(function, width * 2 / 5));
    if ((glong)strlen(bare) <= width || !word)
        return cut_to(doc, bare, width);
    if (room < 2 + SHORTEST_WORD)
        return cut_to(doc, doc_text(doc, "%.*s%s", (int)function, bare, room < 2 ? "" : "<..>"),
                      width);
    return with_marks(doc, bare, cut_to(doc, doc_text(doc, "%s..", word), room), width);
}

/* The parts of its function's name, and then the words and numbers of its arguments. */
static GPtrArray *tokens_of(const char *name)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func(g_free);
    const char *arguments = name + strcspn(name, "<(");
    size_t length = 0;
    for (const char *at = name; *at; at += MAX(length, 1))
        if ((length = at < arguments ? strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS)
                                     : strspn(at, WORD_LETTERS "-")))
            g_ptr_array_add(tokens, g_strndup(at, length));
    return tokens;
}

typedef struct {
    size_t index; /* among the names */
    GPtrArray *tokens;
    GString *marks; /* the tokens at which it parts from others */
} lookalike;

static const char *token_at(const lookalike *name, size_t place)
{
    return place < name->tokens->len ? name->tokens->pdata[place] : "";
}

static size_t first_difference(const lookalike *a, const lookalike *b)
{
    size_t place = 0;
    while (place < MAX(a->tokens->len, b->tokens->len) &&
           g_str_equal(token_at(a, place), token_at(b, place)))
        place++;
    return place;
}

static int by_tokens(gconstpointer a, gconstpointer b)
{
    size_t place = first_difference(a, b);
    return strcmp(token_at(a, place), token_at(b, place));
}

/* Splits sorted names at the first token in which they differ, and each part again. */
/* NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than MOST_MARKS. */
static void mark_differences(lookalike *names, size_t count, size_t depth)
{
    if (count < 2 || depth == MOST_MARKS || by_tokens(names, names + count - 1) == 0)
        return;
    size_t place = first_difference(names, names + count - 1);
    for (size_t from = 0, to = 0; from < count; from = to) {
        const char *token = token_at(&names[from], place);
        for (; to < count && g_str_equal(token_at(&names[to], place), token); to++)
            g_string_append_printf(names[to].marks, "%s%s", depth && *token ? "," : "", token);
        mark_differences(names + from, to - from, depth + 1);
    }
}

/* Names that came out alike become their function, and just the arguments that tell them apart. */
static void show_differences(document *doc, GArray *alike, const GPtrArray *whole,
                             const GPtrArray *bare, GPtrArray *shortened, glong width)
{
    lookalike *names = (lookalike *)(void *)alike->data;
    for (size_t i = 0; i < alike->len; i++) {
        g_autofree char *unqualified = drop_qualifiers(whole->pdata[names[i].index]);
        names[i] = (lookalike){names[i].index, tokens_of(unqualified), g_string_new(NULL)};
    }
    g_array_sort(alike, by_tokens);
    mark_differences(names, alike->len, 0);
    for (size_t i = 0; i < alike->len; i++) {
        const char *own = bare->pdata[names[i].index];
        const char *marks =
            doc_text(doc, "%s%s", names[i].marks->str, strchr(own, '<') ? ".." : "");
        glong room =
            MAX(whole_line(doc) - MIN((glong)strcspn(own, "<"), FAMILY_LETTERS), FAMILY_LETTERS);
        if (names[i].marks->len)
            shortened->pdata[names[i].index] =
                (void *)with_marks(doc, own, cut_to(doc, marks, room), width);
        g_ptr_array_unref(names[i].tokens);
        g_string_free(names[i].marks, TRUE);
    }
}

static void tell_apart(document *doc, const GPtrArray *whole, const GPtrArray *bare,
                       GPtrArray *shortened, glong width)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) uses = counts_new();
    for (size_t i = 0; i < bare->len; i++)
        count_one(uses, shortened->pdata[i]);
    for (size_t i = 0; i < bare->len; i++) {
        if (count_of(uses, shortened->pdata[i]) < 2)
            continue;
        const char *function = function_of(doc, bare->pdata[i], FAMILY_LETTERS);
        GArray *alike = g_hash_table_lookup(groups, function);
        if (!alike)
            g_hash_table_insert(groups, (void *)function,
                                alike = g_array_new(FALSE, FALSE, sizeof(lookalike)));
        g_array_append_vals(alike, &(lookalike){.index = i}, 1);
    }
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    for (GList *group = all; group; group = group->next)
        show_differences(doc, group->data, whole, bare, shortened, width);
}

/* In the order of the names, which all differ. */
static GPtrArray *shorten_each(document *doc, const GPtrArray *whole, glong width)
{
    g_autoptr(GHashTable) counts = counts_new();
    g_autoptr(GHashTable) functions = counts_new();
    g_autoptr(GPtrArray) bare = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *shortened = g_ptr_array_new();
    for (size_t i = 0; i < whole->len; i++) {
        g_ptr_array_add(bare, without_namespaces(whole->pdata[i]));
        count_one(functions, function_of(doc, bare->pdata[i], SIZE_MAX));
        GPtrArray *own = words_of(bare->pdata[i]);
        g_ptr_array_add(words, own);
        for (size_t w = 0; w < own->len; w++)
            count_one(counts, own->pdata[w]);
    }
    for (size_t i = 0; i < whole->len; i++) {
        const char *own = bare->pdata[i];
        bool alone = count_of(functions, function_of(doc, own, SIZE_MAX)) == 1;
        g_ptr_array_add(shortened,
                        (void *)shorten(doc, own, rarest(words->pdata[i], counts), alone, width));
    }
    tell_apart(doc, whole, bare, shortened, width);
    return shortened;
}

/* Names that are still alike get a whole line, and after that a number. */
GHashTable *shorten_all(document *doc, const GPtrArray *names, glong width)
{
    GHashTable *shown = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) short_uses = counts_new();
    g_autoptr(GHashTable) uses = counts_new();
    g_autoptr(GPtrArray) whole = g_ptr_array_new();
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    for (size_t i = 0; i < names->len; i++)
        if (g_hash_table_add(shown, names->pdata[i]))
            g_ptr_array_add(whole, names->pdata[i]);
    g_autoptr(GPtrArray) shortened = shorten_each(doc, whole, width);
    for (size_t i = 0; i < whole->len; i++)
        count_one(short_uses, shortened->pdata[i]);
    for (size_t i = 0; i < whole->len; i++)
        if (count_of(short_uses, shortened->pdata[i]) > 1)
            g_ptr_array_add(alike, whole->pdata[i]);
    g_autoptr(GPtrArray) longer = shorten_each(doc, alike, whole_line(doc));
    for (size_t i = 0, next = 0; i < whole->len; i++) {
        const char *name = shortened->pdata[i];
        name = count_of(short_uses, name) > 1 ? longer->pdata[next++] : name;
        size_t use = count_one(uses, name);
        g_hash_table_insert(shown, whole->pdata[i],
                            (void *)(use > 1 ? doc_text(doc, "%s #%zu", name, use) : name));
    }
    return shown;
}
