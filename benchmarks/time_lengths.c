/* time_lengths MODEL [FIXED_MODEL]: what it costs a model of sequences to take a length that it has never seen.
 *
 * Every input of MODEL is [batch, length], and is fed zeros. FIXED_MODEL is the same model exported for one length. */
#include <stdio.h>
#include <stdlib.h>

#include "tfc/tfc.h"
#include "timing.h"

enum { MOST_INPUTS = 8, SHORTEST = 16, LONGEST = 144, LENGTHS = LONGEST - SHORTEST };
enum { STRIDE = 37 }; /* It shares no factor with LENGTHS, so each length comes once, in a mixed order. */

static TF_Status *status;

static void count_step(void *count, const tfc_step_info *step) {
    (void)step;
    ++*(int *)count;
}

/* Gives the seconds that it took. If `steps` is not NULL, it counts them instead. */
static double run(tfc_model *model, int64_t length, int *steps) {
    const tfc_signature *signature = tfc_model_signature(model, NULL, status);
    require(status);
    const int count = signature->input_count < MOST_INPUTS ? signature->input_count : MOST_INPUTS;
    tfc_value inputs[MOST_INPUTS] = {{0}}, output = {0};
    for (int i = 0; i < count; i++) {
        const tfc_port *port = &signature->inputs[i];
        const bool is_fixed = port->rank == 2 && port->dims[1] >= 0;
        const test_shape shape = {2, {1, is_fixed ? port->dims[1] : length}};
        inputs[i].tensor = tensor_new(type_of(port->dtype), &shape);
    }
    const double start = seconds_now();
    if (steps)
        tfc_model_profile(model, NULL, inputs, count, &output, 1, count_step, steps, status);
    else
        tfc_model_run(model, NULL, inputs, count, &output, 1, status);
    const double seconds = seconds_now() - start;
    require(status);
    for (int i = 0; i < count; i++)
        TF_DeleteTensor(inputs[i].tensor);
    TF_DeleteTensor(output.tensor);
    return seconds;
}

static tfc_model *open_and_count(const char *path) {
    tfc_model *model = tfc_model_open(path, &(tfc_model_options){.threads = 1}, status);
    require(status);
    int steps = 0;
    run(model, LONGEST, &steps);
    printf("%s: %d steps\n", path, steps);
    return model;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: time_lengths MODEL [FIXED_MODEL]\n", stderr);
        return 2;
    }
    status = TF_NewStatus();
    if (argc > 2)
        tfc_model_close(open_and_count(argv[2]));
    tfc_model *model = open_and_count(argv[1]);
    double ratios[LENGTHS];
    for (int i = 0; i < LENGTHS; i++) {
        const int length = SHORTEST + i * STRIDE % LENGTHS;
        const double first = run(model, length, NULL);
        ratios[i] = first / run(model, length, NULL);
    }
    qsort(ratios, LENGTHS, sizeof *ratios, compare);
    printf("A new length, from %d to %d, takes %.3f times as long as a repeated one, at the median\n", SHORTEST,
           LONGEST - 1, ratios[LENGTHS / 2]);
    tfc_model_close(model);
    TF_DeleteStatus(status);
    return 0;
}
