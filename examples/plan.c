/* The Titan RTX case. It is valid C and C++. */
#include <occplan/occplan.h>
#include <stdio.h>

int main(void)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = 256;
    launch.smem = 61440;

    occplan_gpu *gpu = NULL;
    occplan_plan *plan = NULL;
    occplan_error error;
    bool failed = occplan_gpu_find(NULL, "titan-rtx", &gpu, &error) ||
                  occplan_plan_launch(gpu, &launch, &plan, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%u per SM, %u at once\n", plan->residency->blocks_per_sm,
               (unsigned)plan->residency->concurrent_blocks);
    occplan_plan_free(plan);
    occplan_gpu_free(gpu);
    return failed;
}
