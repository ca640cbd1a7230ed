/* TF_AddGradients. Its `dx` weights the outputs and its `dy` is the result: the opposite of our names. */
#include "api/handles.h"
#include "graph/gradient.h"

void TF_AddGradientsWithPrefix(TF_Graph *g, const char *prefix, TF_Output *y, int ny, TF_Output *x, int nx,
                               TF_Output *dx, TF_Status *status, TF_Output *dy) {
    if (nx > 0 && !tfc_enter(dy, "array for the gradients", status))
        return;
    tfc_graph *graph = tfc_enter_graph(g, status);
    if (!graph)
        return;
    tfc_gradient_request request = {
        prefix, ny, nx, (const tfc_output *)y, (const tfc_output *)x, (const tfc_output *)dx};
    if (tfc_add_gradients(graph, &request, (tfc_output *)dy, status) != TF_OK)
        tfc_add_context(status, "while adding gradients");
    tfc_leave_graph(graph);
}

void TF_AddGradients(TF_Graph *g, TF_Output *y, int ny, TF_Output *x, int nx, TF_Output *dx, TF_Status *status,
                     TF_Output *dy) {
    TF_AddGradientsWithPrefix(g, NULL, y, ny, x, nx, dx, status, dy);
}
