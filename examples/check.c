/* Lists what would not run on a T4 or an H100: check FILE */
#include <occplan/check.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    occplan_error error = {.message = "give a binary or a build log"};
    occplan_survey *survey = NULL;
    occplan_check *check = occplan_check_new(NULL);
    bool failed = argc != 2 || occplan_check_set(check, "input", argv[1], &error) ||
                  occplan_check_set(check, "gpu", "t4,h100", &error) ||
                  occplan_check_set(check, "threads", "256", &error) ||
                  occplan_check_run(check, &survey, &error);
    occplan_check_free(check);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const occplan_cell *cell = NULL;
    for (size_t i = 0; (cell = occplan_survey_cell(survey, i)); i++)
        if (cell->state != OCCPLAN_STATE_RUNS)
            printf("%s on %s: %s\n", cell->name, occplan_gpu_describe(cell->gpu)->id,
                   occplan_state_name(cell->state));
    int status = survey->passed ? 0 : 1;
    occplan_survey_free(survey);
    return status;
}
