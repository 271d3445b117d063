/* The files that a command will write, checked before its work begins. */
#include "cli.h"

#include "support/draft.h"
#include "support/guard.h"

#include <unistd.h>

static const char *written_path(const question *q, const char *name)
{
    const char *path = flag(q, name);
    return path && g_str_equal(path, "-") && g_str_equal(name, "output") ? NULL : path;
}

static bool are_one_file(const char *a, const char *b)
{
    struct stat files[2];
    if (stat(a, &files[0]) == 0 && stat(b, &files[1]) == 0)
        return S_ISREG(files->st_mode) && occplan_same_file(&files[0], &files[1]);
    g_autofree char *first = occplan_draft_target(a);
    g_autofree char *second = occplan_draft_target(b);
    return first && g_strcmp0(first, second) == 0;
}

static occplan_status guard_file(question *q, size_t index, const char *path)
{
    const char *name = FILE_WRITERS[index];
    if (!*path || g_str_has_suffix(path, "/") || g_file_test(path, G_FILE_TEST_IS_DIR) ||
        g_str_equal(path, "-"))
        return BAD_INPUT(q->error, "--%s: needs the name of a file, not '%s'", name, path);
    TRY_AT(occplan_draft_check(path, q->error), q->error, "--%s", name);
    for (size_t other = 0; other < index; other++)
        if (written_path(q, FILE_WRITERS[other]) &&
            are_one_file(path, flag(q, FILE_WRITERS[other])))
            return BAD_INPUT(q->error, "--%s: is the same file as --%s", name, FILE_WRITERS[other]);
    if (!written_path(q, "output") && are_one_file(path, "/dev/stdout"))
        return BAD_INPUT(q->error, "--%s: is the same file as standard output", name);
    struct stat file;
    g_autofree char *label = g_strconcat("--", name, NULL);
    if (stat(path, &file) == 0)
        occplan_guard_output(label, &file);
    return OCCPLAN_OK;
}

/* What another program reads cannot be seen, so each file on its command line counts. */
static occplan_status guard_program(question *q)
{
    g_autofree char *found = g_find_program_in_path(*q->program);
    if (found)
        TRY(occplan_guard_reading(found, q->error));
    for (char **word = q->program + 1; *word; word++) {
        TRY(occplan_guard_reading(*word, q->error));
        if (strchr(*word, '='))
            TRY(occplan_guard_reading(strchr(*word, '=') + 1, q->error));
    }
    return occplan_guard_reading("-", q->error);
}

occplan_status guard_written_files(question *q, bool reads_as_it_writes)
{
    occplan_guard_signals();
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_WRITERS); i++)
        if (written_path(q, FILE_WRITERS[i]))
            TRY(guard_file(q, i, flag(q, FILE_WRITERS[i])));
    struct stat file;
    if (reads_as_it_writes && !written_path(q, "output") && fstat(STDOUT_FILENO, &file) == 0)
        occplan_guard_output("standard output", &file);
    return q->program ? guard_program(q) : OCCPLAN_OK;
}
