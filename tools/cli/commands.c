/* The commands: for each its flags, the question that it asks, and how the answer is shown. */
#include "cli.h"

#include "answers/answers.h"
#include "show/batch_rows.h"

static occplan_status write_batch(const cli *c, const void *rows, FILE *out)
{
    return (c->format == FORMAT_JSON ? write_batch_json : write_batch_csv)(out, rows);
}

static occplan_status write_capture(G_GNUC_UNUSED const cli *c, const void *gpu, FILE *out)
{
    g_autofree char *text = occplan_gpu_to_json(gpu);
    fprintf(out, "%s\n", g_strchomp(text));
    return OCCPLAN_OK;
}

/* clang-format off */
static const option plan_flags[] = {
    {"The launch", "target-blocks", "N", "show the most registers, shared memory or threads for N blocks per SM"},
    {NULL, "spills", "BYTES", "the spill stores that ptxas -v reports, which change the advice"},
    {0},
};

static const command plan_command = {
    .name = "plan",
    .summary = "plan one launch from its threads, registers and shared memory (the default command)",
    .examples =
        "  occplan --gpu titan-rtx --threads 256 --smem 61440\n"
        "  occplan --gpu a100 --regs 40\n"
        "  occplan --gpu h100 --threads 256 --smem 100K --target-blocks 3\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, plan_flags, block_gate_options, memory_gate_options, baseline_option, output_options, about_options},
    .ask = ask_plan,
    .view = &plans_view,
};

static const option run_flags[] = {
    {"Recording", "save", "FILE", "save the launches, for inspect, --from and check --launches to read"},
    {NULL, "trace-kernel", "PATTERN", "trace each block of one kernel, given by part of its name or with *"},
    {NULL, "trace-skip", "N", "skip N launches of that kernel, and trace the next"},
    {NULL, "save-trace", "FILE", "save the trace, for explain --trace to read"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {0},
};

static const command run_command = {
    .name = "run",
    .operands = PROGRAM_OPERANDS,
    .summary = "record a program, show where its time went, and plan its kernels",
    .examples =
        "  occplan run -- python train.py\n"
        "  occplan run --save run.json -- ./app\n"
        "  occplan run --trace-kernel gemm --format html --output gemm.html -- ./app\n",
    .options = {run_flags, output_options, about_options},
    .ask = ask_run,
    .view = &run_view,
    .runs_program = true,
};

static const command inspect_command = {
    .name = "inspect",
    .operands = "FILE...",
    .summary = "plan every kernel in a build log, error message, profile, recording or binary",
    .examples =
        "  occplan inspect build.log --threads 256\n"
        "  occplan inspect torch_trace.json.gz\n"
        "  occplan inspect app --threads 256 --baseline old.log\n",
    .options = {gpu_options, launch_options, kernel_option, block_gate_options, memory_gate_options, baseline_option, output_options, about_options},
    .ask = ask_inspect,
    .view = &inspection_view,
};

static const option check_flags[] = {
    {"Which GPUs", "gpu", "NAME,...", "the GPUs to check; may be repeated (the default is 12 common GPUs)"},
    {NULL, "arch", "CC,...", "compute capabilities to check: 7.5, sm_90"},
    {NULL, "device", "N", "the GPU with this number on this machine"},
    {NULL, "sms", "N", "the number of usable SMs, as under MPS or with --arch"},
    {NULL, "mig", "PROFILE", "a MIG instance, such as 1g.10gb"},
    {NULL, "catalog", "FILE", "add GPUs and architectures from a JSON file"},
    {NULL, "driver", "VERSION", "the driver that must load it: a CUDA version (12.8) or its own (570.133)"},
    {"Which code", "targets", "LIST", "check a list of targets in place of a file: \"7.5;8.0;9.0a+PTX\""},
    {NULL, "file", "PATTERN,...", "check only these files of a package or folder"},
    {NULL, "skip-file", "PATTERN,...", "leave out these files"},
    {NULL, "stubs", "accept", "let kernels pass whose body was compiled out (the default is fail)"},
    {"The project", "config", "FILE", "launch sizes and gates for each kernel (the default is occplan.ini)"},
    {NULL, "launches", "FILE", "read each kernel's launch sizes from a saved run, timeline or profile"},
    {NULL, "top", "N", "show N kernels in the table, the worst first"},
    {0},
};

static const command check_command = {
    .name = "check",
    .operands = "[FILE...]",
    .summary = "check, as in CI, that every kernel of a build or a wheel can run on every GPU that you name",
    .examples =
        "  occplan check app --gpu v100,h100 --threads 128\n"
        "  occplan check build.log --gpu t4 --threads 128 --baseline old.log --format markdown\n",
    .options = {check_flags, launch_options, kernel_option, block_gate_options, memory_gate_options, baseline_option, output_options, about_options},
    .ask = ask_check,
    .view = &check_view,
    .lists_gpus = true,
};

static const option compare_flags[] = {
    {"The gate", "max-slowdown", "PERCENT", "fail if the newer one takes longer by more than this"},
    {0},
};

static const command compare_command = {
    .name = "compare",
    .operands = "OLD NEW",
    .summary = "show what became slower or faster between two saved runs or timelines",
    .examples =
        "  occplan compare before.json.gz after.json.gz\n"
        "  occplan compare before.json.gz after.json.gz --max-slowdown 10 --format markdown\n",
    .options = {compare_flags, gpu_options, output_options, about_options},
    .ask = ask_compare,
    .view = &difference_view,
};

static const option tune_flags[] = {
    {"The launch, for a file", "threads", "N|XxYxZ", "threads in a block"},
    {NULL, "smem", "SIZE", "dynamic shared memory per block"},
    {NULL, "grid", "N|XxYxZ", "blocks in the grid"},
    {"Tuning", "top", "N", "at most N kernels (the default is 5 of a program, and 32 of files)"},
    {NULL, "budget", "SECONDS", "stop trying forms this long after the program ends (the default is 60)"},
    {NULL, "tolerance", "X", "accept results that differ by rounding, up to this part of their size: 1e-5"},
    {NULL, "ptxas", "FILE", "the assembler to use, in place of the first that is found"},
    {0},
};

static const command tune_command = {
    .name = "tune",
    .operands = "FILE...",
    .summary = "find a faster launch in a program and prove it, or rebuild the kernels of files",
    .examples =
        "  occplan tune -- ./app\n"
        "  occplan tune --kernel attention --tolerance 1e-5 -- python train.py\n"
        "  occplan tune hungry.ptx --gpu h100 --threads 256\n",
    .options = {gpu_options, tune_flags, kernel_option, output_options, about_options},
    .ask = ask_tune,
    .ask_of_program = ask_tune_program,
    .view = &tuning_view,
};

static const option explain_flags[] = {
    {"What you observed", "observed-blocks", "N", "how many blocks ran at once on the whole GPU"},
    {NULL, "observed-blocks-per-sm", "N", "how many blocks ran at once on one SM"},
    {NULL, "achieved-occupancy", "F", "the achieved occupancy that a profiler reported: 0.21 or 21%"},
    {NULL, "timings", "FILE.csv", "kernel times for several grid sizes, in the columns blocks and time"},
    {NULL, "trace", "FILE", "a saved trace of when and where each block ran; needs no GPU"},
    {NULL, "solo-trace", "FILE", "a trace of the same kernel with one block, to compare --trace with"},
    {"What else you know", "local-bytes", "SIZE", "local memory (stack and spills) per thread"},
    {NULL, "working-set", "SIZE", "the data that one block reads more than once"},
    {NULL, "streams", "N", "the number of streams, each of which launches the whole --grid"},
    {0},
};

static const command explain_command = {
    .name = "explain",
    .summary = "find out why achieved occupancy is low, or why fewer blocks ran than you expected",
    .examples =
        "  occplan explain --gpu titan-rtx --threads 256 --smem 61440 --observed-blocks 36\n"
        "  occplan explain --from profile.txt\n"
        "  occplan explain --trace trace.json --format html --output report.html\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, explain_flags, output_options, about_options},
    .ask = ask_explain,
    .view = &planned_view,
};

static const option matmul_flags[] = {
    {"The launch", "regs", "N", "registers per thread, in place of the estimate"},
    {NULL, "smem", "SIZE", "shared memory per block, in place of the computed size"},
    {NULL, "cluster", "N|XxYxZ", "blocks in a cluster"},
    {"The matmul", "style", "STYLE", "how it is written: triton (the default), wmma, cutlass2 or cutlass3"},
    {NULL, "dtype", "TYPE", "the operands' type: fp16 (the default), bf16, tf32, fp32, fp8 or int8"},
    {NULL, "accumulate", "TYPE", "the accumulator's type: fp32, fp16 or int32"},
    {NULL, "out-dtype", "TYPE", "the type of the result"},
    {NULL, "b-dtype", "TYPE", "triton: B's type in memory, if B is converted to --dtype after loading"},
    {NULL, "layout", "AB", "rr (the default), rc, cr or cc: A, then B, is row- or column-major"},
    {NULL, "loads", "KIND", "triton: pointer (the default), or tma for tensor descriptors"},
    {NULL, "persistent", NULL, "launch one block per SM, which loops over the tiles"},
    {NULL, "cache", "STATE", "the L2 cache is warm (the default), or cold as in triton.autotune"},
    {NULL, "shape", "MxNxK", "the size of the whole matmul"},
    {NULL, "tile", "MxNxK", "the tile of one block; leave it out to rank many configs"},
    {NULL, "warps", "N", "warps in a block"},
    {NULL, "stages", "N", "pipeline stages"},
    {NULL, "skew", "BYTES", "wmma: padding after each row in shared memory"},
    {NULL, "split-k", "N", "the number of blocks that divide each tile's K loop among them"},
    {NULL, "schedule", "NAME", "cutlass3: cooperative (the default) or pingpong"},
    {NULL, "no-c", NULL, "cutlass3: the epilogue does not read the matrix C"},
    {NULL, "unaligned", NULL, "triton: pointers or strides are not multiples of 16"},
    {NULL, "configs", "FILE.csv", "configs to rank; columns: block_m,block_n,block_k,num_warps,num_stages"},
    {NULL, "top", "N", "show only the best N configs"},
    {0},
};

static const command matmul_command = {
    .name = "matmul",
    .summary = "plan one matmul config (tile, warps and stages), or rank many by estimated time",
    .examples =
        "  occplan matmul --gpu titan-rtx --style wmma --tile 128x112x112 --warps 8 --skew 32\n"
        "  occplan matmul --gpu h100 --style triton --shape 4096x4096x4096 --top 5\n",
    .options = {gpu_options, matmul_flags, block_gate_options, baseline_option, output_options, about_options},
    .ask = ask_ranking,
    .view = &ranking_view,
    .with_flag = {"tile", ask_tile, &plans_view},
};

static const option corun_flags[] = {
    {"The two kernels", "first", "KEY=N,...", "the kernel that is already running; the keys are the launch flags"},
    {NULL, "second", "KEY=N,...", "the kernel that is launched later, in another stream"},
    {NULL, "probe", NULL, "confirm the answer by running two such kernels on the GPU"},
    {0},
};

static const command corun_command = {
    .name = "corun",
    .summary = "say whether blocks of a second kernel can run beside the first on one SM",
    .examples =
        "  occplan corun --gpu h100 --first threads=256,regs=32,smem=16K --second threads=256,regs=32,smem=32K\n",
    .options = {gpu_options, corun_flags, output_options, about_options},
    .ask = ask_corun,
    .view = &probed_pair_view,
};

static const command batch_command = {
    .name = "batch",
    .operands = "FILE.csv",
    .summary = "plan each row of a CSV file whose columns are named after the launch flags",
    .examples =
        "  occplan batch launches.csv --gpu a100\n",
    .options = {gpu_options, launch_options, block_gate_options, output_options, about_options},
    .ask = ask_batch,
    .write = write_batch,
    .reads_as_it_writes = true,
    .only_formats = "batch writes CSV, or JSON with --json",
};

static const command gpus_command = {
    .name = "gpus",
    .operands = "[WORD...]",
    .summary = "list or search the known GPUs",
    .examples =
        "  occplan gpus 4070 laptop\n"
        "  occplan gpus --arch 9.0\n",
    .options = {gpu_options, output_options, about_options},
    .ask = ask_gpus,
    .view = &gpus_view,
};

static const option probe_flags[] = {
    {"What you observed", "trace", "FILE", "report on a saved trace instead of launching; needs no GPU"},
    {"Measuring", "save-trace", "FILE", "save each block's SM, start time and end time"},
    {0},
};

static const command probe_command = {
    .name = "probe",
    .summary = "launch a test kernel on the GPU, and count the blocks that run at once",
    .examples =
        "  occplan probe --threads 256 --smem 61440 --save-trace probe.json\n"
        "  occplan probe --trace trace.json\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, probe_flags, block_gate_options, memory_gate_options, baseline_option, output_options, about_options},
    .ask = ask_probe,
    .view = &planned_view,
};

static const option verify_flags[] = {
    {"Measuring", "launches", "N", "how many random launches to try (the default is 200)"},
    {NULL, "pairs", "N", "try N random pairs of kernels instead, to test corun"},
    {NULL, "seed", "N", "the same seed gives the same launches"},
    {NULL, "save", "FILE.csv", "save every launch and its result"},
    {0},
};

static const command verify_command = {
    .name = "verify",
    .summary = "test occplan's predictions against random launches on the GPU",
    .examples =
        "  occplan verify --launches 200 --seed 1\n",
    .options = {gpu_options, verify_flags, output_options, about_options},
    .ask = ask_verify,
    .view = &verification_view,
};

static const option sweep_flags[] = {
    {"Measuring", "workload", "NAME", "idle, fp32, tensor, l2-read, l2-write, spill, matmul or all"},
    {NULL, "save-trace", "FILE", "save each block's SM, start time and end time"},
    {NULL, "save-timings", "FILE.csv", "save the time for each block count, for explain --timings to read"},
    {0},
};

static const command sweep_command = {
    .name = "sweep",
    .summary = "time test kernels with more and more blocks, to find what the blocks compete for",
    .examples =
        "  occplan sweep --threads 256 --smem 61440 --workload matmul\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, sweep_flags, output_options, about_options},
    .ask = ask_sweep,
    .view = &sweep_view,
};

static const command pipes_command = {
    .name = "pipes",
    .summary = "measure on the GPU whether tensor, FP32 and FP16 instructions overlap",
    .examples =
        "  occplan pipes\n"
        "  occplan pipes --gpu a100\n",
    .options = {gpu_options, output_options, about_options},
    .ask = ask_pipes,
    .view = &pipes_view,
};

static const command capture_command = {
    .name = "capture",
    .summary = "describe this machine's GPU in a file that --gpu can read elsewhere",
    .examples =
        "  occplan capture --output my-gpu.json\n",
    .options = {gpu_options, output_options, about_options},
    .ask = ask_capture,
    .write = write_capture,
    .only_formats = "capture always writes JSON",
};

static const option calculator_flags[] = {
    {"Output", "output", "FILE", "write the page to FILE, which is never left half-written"},
    {0},
};

static const command calculator_command = {
    .name = "calculator",
    .summary = "write an occupancy calculator as one web page that works offline",
    .examples =
        "  occplan calculator --output calculator.html\n"
        "  occplan calculator --output titan.html --gpu titan-rtx --threads 256 --smem 61440\n",
    .options = {gpu_options, launch_options, calculator_flags, about_options},
    .ask = ask_calculator,
    .write = write_calculator,
};

/* clang-format on */

const command *const commands[] = {&plan_command,    &run_command,        &inspect_command,
                                   &check_command,   &compare_command,    &tune_command,
                                   &explain_command, &matmul_command,     &corun_command,
                                   &batch_command,   &gpus_command,       &probe_command,
                                   &verify_command,  &sweep_command,      &pipes_command,
                                   &capture_command, &calculator_command, NULL};
