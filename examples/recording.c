/* What was refused in a saved run, and where idle SMs may cost most in a run or a timeline. */
#include <inttypes.h>
#include <occplan/recording.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    occplan_recording *recording = NULL;
    occplan_error error;
    if (occplan_recording_load(NULL, argc > 1 ? argv[1] : "-", NULL, &recording, &error) !=
        OCCPLAN_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const occplan_refusal *refusal = NULL;
    for (size_t i = 0; (refusal = occplan_recording_refusal(recording, i)); i++)
        printf("%s: %s\n", refusal->name, occplan_findings_at(refusal->findings, 0)->message);
    const occplan_lead *lead = NULL;
    for (size_t i = 0; (lead = occplan_recording_lead(recording, i)); i++)
        printf("%s: at most %.1f%%\n", lead->usage->cell->name, 100 * lead->share);
    size_t kinds = 0;
    while (occplan_recording_usage(recording, kinds))
        kinds++;
    printf("%" PRId64 " launches of %zu kinds\n", recording->launches, kinds);
    occplan_recording_free(recording);
    return 0;
}
