/* The commands, and their help. */
#include "cli.h"

/* clang-format off */
const command commands[] = {
    {"plan", IN_PLAN, run_plan, NULL, "how many blocks run at once, and what to change (the default)",
     "  occplan --gpu titan-rtx --threads 256 --smem 61440\n"
     "  occplan --gpu a100 --regs 40\n"
     "  occplan --gpu h100 --threads 256 --smem 100K --target-blocks 3\n"},
    {"inspect", IN_INSPECT, run_inspect, "FILE...", "plan every kernel of a log, profile or binary",
     "  occplan inspect build.log --threads 256\n"
     "  occplan inspect app --threads 256 --baseline old.log\n"},
    {"explain", IN_EXPLAIN, run_explain, NULL, "why fewer blocks ran than you expected",
     "  occplan explain --gpu titan-rtx --threads 256 --smem 61440 --observed-blocks 36\n"
     "  occplan explain --trace trace.json --format html --output report.html\n"},
    {"matmul", IN_MATMUL, run_matmul, NULL, "plan a matmul config, or rank many",
     "  occplan matmul --gpu titan-rtx --style wmma --tile 128x112x112 --warps 8 --skew 32\n"
     "  occplan matmul --gpu h100 --style triton --shape 4096x4096x4096 --top 5\n"},
    {"corun", IN_CORUN, run_corun, NULL, "whether a second kernel can join the first on an SM",
     "  occplan corun --gpu h100 --first threads=256,regs=32,smem=16K --second threads=256,regs=32,smem=32K\n"},
    {"batch", IN_BATCH, run_batch, "FILE.csv", "a plan for each row; the columns are flag names",
     "  occplan batch launches.csv --gpu a100\n"},
    {"gpus", IN_GPUS, run_gpus, NULL, "list the known GPUs",
     "  occplan gpus --arch 9.0\n"},
    {"probe", IN_PROBE, run_probe, NULL, "launch it on the GPU and count the blocks",
     "  occplan probe --threads 256 --smem 61440 --save-trace probe.json\n"
     "  occplan probe --trace trace.json\n"},
    {"verify", IN_VERIFY, run_verify, NULL, "check the model against random launches on the GPU",
     "  occplan verify --launches 200 --seed 1\n"},
    {"sweep", IN_SWEEP, run_sweep, NULL, "time against block count on the GPU, to find contention",
     "  occplan sweep --threads 256 --smem 61440 --workload matmul\n"},
    {"pipes", IN_PIPES, run_pipes, NULL, "whether tensor, FP32 and FP16 work overlap",
     "  occplan pipes\n"
     "  occplan pipes --gpu a100\n"},
    {"capture", IN_CAPTURE, run_capture, NULL, "write the GPU as a file for --gpu",
     "  occplan capture --output my-gpu.json\n"},
    {NULL, 0, NULL, NULL, NULL, NULL},
};
/* clang-format on */

void print_help(const command *about)
{
    if (about == commands) {
        printf(
            "Usage: occplan [COMMAND] [FLAGS]\n\nHow many blocks of a CUDA kernel run at once, why "
            "not more, and what to change.\n\nCommands (each has its own --help):\n");
        for (const command *c = commands; c->name; c++)
            printf("  %-9s %s\n", c->name, c->summary);
    } else {
        printf("Usage: occplan %s %s%s[FLAGS]\n\n%c%s.\n", about->name,
               about->operands ? about->operands : "", about->operands ? " " : "",
               g_ascii_toupper(about->summary[0]), about->summary + 1);
    }
    printf("\nExamples:\n%s", about->examples);
    const char *group = NULL;
    for (const option *o = options; o->name; o++) {
        group = o->group ? o->group : group;
        if (!(o->commands & about->bit))
            continue;
        if (group)
            printf("\n%s:\n", group);
        group = NULL;
        printf("  --%s %-*s %s\n", o->name, 24 - (int)strlen(o->name), o->value ? o->value : "",
               o->help);
    }
    printf(
        "\nExit status: 0 answered; 1 answered \"no\"; 2 bad input; 3 needs a GPU and has none.\n");
}
