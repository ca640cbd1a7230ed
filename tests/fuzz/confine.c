/* The limits are the library's own. The linker's --wrap adds the two things that only a test wants. */
#include "confine.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "api/tensorflow/session.h"
#include "base/memory/budget.h"
#include "format/file.h"
#include "support/files.h"
#include "support/must.h"

enum { USUAL_FILLING = 0xbe };

static unsigned char filling = USUAL_FILLING;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses the names. */
void *__real_malloc(size_t size);
__attribute__((visibility("default"))) void *__wrap_malloc(size_t size); /* With musl, cmocka is linked against it. */
void *__real_mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset);
void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset);

void *__wrap_malloc(size_t size) {
    void *block = __real_malloc(size);
    return block ? memset(block, filling, size) : NULL;
}

/* A large constant of zeros is mapped. It takes no memory from the budget, but time to read. */
void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    if (protection == PROT_READ && size > MEMORY_LIMIT)
        return MAP_FAILED;
    return __real_mmap64(address, size, protection, flags, file, offset);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void renew_budget(void) {
    end_budget();
    tfc_budget *budget = tfc_budget_new(MEMORY_LIMIT);
    if (!budget)
        die("out of memory");
    tfc_budget_enter(budget);
    filling = USUAL_FILLING;
}

void end_budget(void) {
    tfc_budget_release(tfc_budget_enter(NULL));
}

void fill_new_memory_with(unsigned char byte) {
    filling = byte;
}

/* For the ops that read files. They last as long as the program. */
static const tfc_files *readable_files(void) {
    static tfc_model_file contents[] = {{"checkpoints/bundle.index"},
                                        {"checkpoints/bundle.data-00000-of-00002"},
                                        {"checkpoints/bundle.data-00001-of-00002"},
                                        {"checkpoints/legacy"},
                                        {"vocabulary/assets/words.txt"}};
    static tfc_files files = {.in_memory = true, .memory_files = contents};
    while (files.memory_file_count < TFC_COUNT_OF(contents)) {
        tfc_model_file *file = &contents[files.memory_file_count++];
        char *path = must_format(TEST_DATA "/%s", file->name);
        file->data = read_test_file(path, &file->size);
        free(path);
    }
    return &files;
}

bool open_confined_session(test_graph *g) {
    const TF_SessionOptions options = {.config = {.threads = 1, .timeout_ms = RUN_TIMEOUT_MS}};
    g->session = TF_NewSession(g->graph, &options, g->status);
    if (g->session)
        tfc_session_runtime(g->session->session)->files = readable_files();
    return g->session;
}
