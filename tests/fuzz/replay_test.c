/* Runs each fuzz target on the inputs on which it once failed, and on enough of its seeds to show that it works. */
#include "support/expect.h"
#include "target.h"

enum { FIRST_SEEDS = 30, SEED_STRIDE = 100 };

typedef struct {
    const fuzz_target *target;
    size_t seed_count;
} replay;

static void replay_finding(void *context, tfc_bytes input) {
    const replay *r = context;
    run_input(r->target, input);
}

static void sample_seed(void *context, tfc_bytes input) {
    replay *r = context;
    if (r->seed_count < FIRST_SEEDS || r->seed_count % SEED_STRIDE == 0)
        run_input(r->target, input);
    r->seed_count++;
}

static void known_inputs_bring_no_finding(void **state) {
    replay r = {*state};
    offer_findings(r.target, (input_sink){replay_finding, &r});
    r.target->seed((input_sink){sample_seed, &r});
    assert_true(r.seed_count > 0);
}

int main(void) {
    int failures = 0;
    for (size_t i = 0; fuzz_targets[i]; i++) {
        const struct CMUnitTest tests[] = {
            {fuzz_targets[i]->name, known_inputs_bring_no_finding, .initial_state = (void *)fuzz_targets[i]}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failures;
}
