/* Running a program for a question, without costing it a file. */
#include "answers/inspect/inspection.h"

#include "answers/launch/one_launch.h"
#include "recorder/run.h"

#include <signal.h>
#include <sys/stat.h>

/* All zeros unless it is a regular file. */
static struct stat state_of(const char *path)
{
    struct stat file;
    return path && !g_str_equal(path, "-") && stat(path, &file) == 0 && S_ISREG(file.st_mode)
               ? file
               : (struct stat){0};
}

static bool was_written(struct stat before, struct stat after)
{
    return after.st_mode && (before.st_ino != after.st_ino || before.st_size != after.st_size ||
                             memcmp(&before.st_ctim, &after.st_ctim, sizeof after.st_ctim) != 0);
}

static void write_elsewhere(question *q, const char *name)
{
    g_autofree char *other = g_strconcat(flag(q, name), ".occplan", NULL);
    for (unsigned n = 2; g_file_test(other, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK); n++) {
        g_free(other);
        other = g_strdup_printf("%s.occplan%u", flag(q, name), n);
    }
    warn(q, "--%s: the program wrote %s itself, so %s is used instead", name, flag(q, name), other);
    add_flag(q, name, other);
}

occplan_status host_program(question *q, program_run *run, answer *a)
{
    struct stat before[G_N_ELEMENTS(FILE_WRITERS)];
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_WRITERS); i++)
        before[i] = state_of(flag(q, FILE_WRITERS[i]));
    occplan_status status = occplan_run_program(run, q->program, q->error);
    a->ending = run->started ? run->ending : 0;
    /* A file past `ulimit -f` must not cost the report. */
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_WRITERS); i++)
        if (was_written(before[i], state_of(flag(q, FILE_WRITERS[i]))))
            write_elsewhere(q, FILE_WRITERS[i]);
    return status;
}

occplan_status inspect_run(question *q, const program_run *run, inspection **result)
{
    TRY(start_survey(q));
    q->survey->in_memory = KEEP(q, g_bytes_new_static(run->text, run->length), g_bytes_unref);
    return inspect_files(q, NAMES(flag(q, "save") ? flag(q, "save") : "the run"), result);
}
