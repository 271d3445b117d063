#include "cli.h"

static void print_options(const command *about)
{
    const char *group = "";
    for (const option *const *table = about->options; *table; table++)
        for (const option *o = *table; o->name; o++) {
            if (o->group && !g_str_equal(o->group, group))
                printf("\n%s:\n", group = o->group);
            printf("  --%s %-*s %s\n", o->name, 24 - (int)strlen(o->name), o->value ? o->value : "",
                   o->help);
        }
}

void print_help(const command *about)
{
    if (about == commands[0]) {
        printf("Usage: occplan [COMMAND] [FLAGS]\n\nFind out how many blocks of a CUDA "
               "kernel run at once, why not more, and what to change.\nThat answer, for one launch "
               "on one GPU, is called a plan.\n\nCommands (each has its own --help):\n");
        for (size_t i = 0; commands[i]; i++)
            printf("  %-10s  %s\n", commands[i]->name, commands[i]->summary);
    } else if (about->runs_program) {
        printf("Usage: occplan %s [FLAGS] -- %s\n\n%c%s.\n", about->name, about->operands,
               g_ascii_toupper(about->summary[0]), about->summary + 1);
    } else {
        printf("Usage: occplan %s %s%s[FLAGS]\n", about->name,
               about->operands ? about->operands : "", about->operands ? " " : "");
        if (about->ask_of_program)
            printf("       occplan %s [FLAGS] -- " PROGRAM_OPERANDS "\n", about->name);
        printf("\n%c%s.\n", g_ascii_toupper(about->summary[0]), about->summary + 1);
    }
    printf("\nExamples:\n%s", about->examples);
    print_options(about);
    printf("\nThe exit status is 0 on success; 1 if the answer is \"no\", as when a launch or a "
           "check fails;\n2 for bad input; and 3 if the command needs a GPU and there is none, or "
           "the GPU failed.\n");
    if (about->runs_program || about->ask_of_program)
        puts("If the program fails, occplan exits with its status instead. The report goes to "
             "standard error.");
}
