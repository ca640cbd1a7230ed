/* A specialised graph, ready to run: its steps and their memory. It serves one run at a time. */
#pragma once

#include "run/steps.h"

typedef struct tfc_program {
    tfc_graph *graph;
    struct tfc_program *next; /* For its holder's list. */

    tfc_region region;
    tfc_recycler recycler;
    tfc_run run;
    tfc_steps steps;
    tfc_tensor *feeds;
} tfc_program;

/* Retains the graph. The runtime must outlast the program. */
TFC_NODISCARD TF_Code tfc_program_new(tfc_graph *graph, tfc_runtime *runtime, tfc_program **out, TF_Status *status);
void tfc_program_free(tfc_program *program);

/* As tfc_session_run, for inputs that suit the graph's arguments. The caller has set run.options,
 * run.scope.interruption and the floating-point mode. */
TFC_NODISCARD TF_Code tfc_program_run(tfc_program *program, const tfc_request *request, const tfc_tensor *const *inputs,
                                      tfc_tensor **outputs, TF_Status *status);
