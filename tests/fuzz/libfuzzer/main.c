/* libFuzzer's entry points. It leaves flags that start with "--" to us:
 *   fuzzer --target=NAME [LIBFUZZER_ARGUMENT...]
 *   fuzzer --target=NAME --seed-into=FOLDER     writes the seeds and findings, and ends */
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

#include "fuzz/dice.h"
#include "support/files.h"
#include "support/must.h"

/* libFuzzer's own limit is on the time that passes, which a busy machine uses up. */
enum { CPU_SECONDS_PER_INPUT = 15 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static const fuzz_target *target;

static const char *flag_value(int argc, char **argv, const char *flag) {
    for (int i = 1; i < argc; i++)
        if (strncmp(argv[i], flag, strlen(flag)) == 0)
            return argv[i] + strlen(flag);
    return NULL;
}

static void write_seed(void *folder, tfc_bytes input) {
    char *path =
        must_format("%s/seed-%016llx", (char *)folder, (unsigned long long)hash_bytes(0, input.data, input.size));
    write_test_file(path, input.data, input.size);
    free(path);
}

static void report_slow_input(int signal) {
    (void)signal;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): the program ends here. */
    finding("the input takes more than %d seconds", CPU_SECONDS_PER_INPUT);
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    const char *name = flag_value(*argc, *argv, "--target="), *folder = flag_value(*argc, *argv, "--seed-into=");
    for (size_t i = 0; name && fuzz_targets[i]; i++)
        target = strcmp(fuzz_targets[i]->name, name) == 0 ? fuzz_targets[i] : target;
    if (!target)
        die("--target must name one of the targets in tests/fuzz/target.c");
    if (folder) {
        const input_sink sink = {write_seed, (void *)folder};
        target->seed(sink);
        offer_findings(target, sink);
        exit(0);
    }
    signal(SIGPROF, report_slow_input);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS_PER_INPUT}, NULL);
    run_input(target, (tfc_bytes){(const char *)data, size});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    dice d = {seed, LLVMFuzzerMutate};
    return target->mutate ? target->mutate(&d, data, size, capacity) : LLVMFuzzerMutate(data, size, capacity);
}
