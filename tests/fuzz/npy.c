/* The target for the .npy files that the command reads. */
#include "cli/npy.h"

#include <locale.h>
#include <stdlib.h>

#include "cli/command.h"
#include "support/must.h"
#include "target.h"

static void run(tfc_bytes input) {
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* As the command does. */
    status = TF_NewStatus();
    char *file = memcpy(must_allocate(input.size), input.data, input.size);
    TF_Tensor *tensor = NULL;
    const char *refusal = decode_npy(file, input.size, &tensor);
    if (!refusal == !tensor)
        finding("a file must give either a tensor or a reason");
    TF_DeleteTensor(tensor);
    free(file);
    TF_DeleteStatus(status);
}

static void seed(input_sink sink) {
    offer_files("tests/data/arrays/*.npy", sink);
}

const fuzz_target npy_target = {"npy", run, seed};
