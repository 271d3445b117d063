/* What the Compute Sanitizer calls from inside a traced kernel. Each returns 0 for success. */
#include <occplan/trace.h>

/* NULL in a launch that is not being traced, and past the blocks that a trace holds. */
static __device__ __forceinline__ occplan_block_record *own_record(void *records)
{
    uint64_t index =
        ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * (uint64_t)gridDim.x + blockIdx.x;
    return records && index < OCCPLAN_TRACE_MOST_BLOCKS ? (occplan_block_record *)records + index
                                                        : nullptr;
}

static __device__ __forceinline__ unsigned long long nanoseconds()
{
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

extern "C" __device__ __noinline__ int block_begins(void *records, uint64_t)
{
    occplan_block_record *record = own_record(records);
    if (record && threadIdx.x == 0 && threadIdx.y == 0 && threadIdx.z == 0) {
        unsigned sm;
        asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
        record->start_ns = nanoseconds();
        record->sm = sm;
    }
    return 0;
}

/* Threads leave in groups, and the last group ends the block. One of each reports. */
extern "C" __device__ __noinline__ int threads_end(void *records, uint64_t)
{
    unsigned lane;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    bool reports = lane + 1 == (unsigned)__ffs((int)__activemask());
    occplan_block_record *record = own_record(records);
    if (record && reports)
        atomicMax((unsigned long long *)&record->end_ns, nanoseconds());
    return 0;
}
