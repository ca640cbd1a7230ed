/* The thread pool. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "support/expect.h"

enum { ITEMS = 1001, HEAVY = 100000, WIDTH = 3 };

typedef struct tally {
    tfc_pool *pool;
    int visits[ITEMS];
    atomic_int active[WIDTH];
    atomic_bool overlapped, helped;
} tally;

static void count_visits(void *context, size_t begin, size_t end, int worker) {
    tally *t = context;
    if (atomic_fetch_add(&t->active[worker], 1) != 0)
        atomic_store(&t->overlapped, true);
    if (worker != 0)
        atomic_store(&t->helped, true);
    for (size_t i = begin; i < end; i++)
        t->visits[i]++;
    atomic_fetch_sub(&t->active[worker], 1);
}

static void *run_jobs(void *context) {
    tally *t = context;
    for (int job = 0; job < 200; job++)
        tfc_parallel_for(t->pool, ITEMS, HEAVY, count_visits, t);
    return NULL;
}

static void concurrent_callers_each_get_every_item_once(void **state) {
    (void)state;
    static tally tallies[2];
    tallies[0].pool = tallies[1].pool = tfc_pool_new(WIDTH);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, run_jobs, &tallies[1]), 0);
    run_jobs(&tallies[0]);
    pthread_join(other, NULL);
    for (int caller = 0; caller < 2; caller++) {
        assert_false(atomic_load(&tallies[caller].overlapped));
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(tallies[caller].visits[i], 200);
    }
    tfc_pool_free(tallies[0].pool);
}

static void small_jobs_stay_on_the_caller(void **state) {
    (void)state;
    static tally t;
    t.pool = tfc_pool_new(WIDTH);
    for (int job = 0; job < 200; job++)
        tfc_parallel_for(t.pool, ITEMS, 1, count_visits, &t);
    assert_false(atomic_load(&t.helped));
    tfc_pool_free(t.pool);
}

/* Ends only if another thread takes a range. */
static void wait_for_help(void *context, size_t begin, size_t end, int worker) {
    tally *t = context;
    count_visits(t, begin, end, worker);
    while (!atomic_load(&t->helped))
        sched_yield();
}

static void large_jobs_are_shared(void **state) {
    (void)state;
    static tally t;
    t.pool = tfc_pool_new(WIDTH);
    tfc_parallel_for(t.pool, ITEMS, HEAVY, wait_for_help, &t);
    assert_true(atomic_load(&t.helped));
    tfc_pool_free(t.pool);
}

static void the_default_width_follows_the_affinity_mask(void **state) {
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    tfc_pool *narrow = tfc_pool_new(0);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    tfc_pool *wide = tfc_pool_new(0);
    assert_int_equal(tfc_pool_width(narrow), 1);
    assert_int_equal(tfc_pool_width(wide), CPU_COUNT(&all));
    tfc_pool_free(narrow);
    tfc_pool_free(wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_callers_each_get_every_item_once),
        cmocka_unit_test(small_jobs_stay_on_the_caller),
        cmocka_unit_test(large_jobs_are_shared),
        cmocka_unit_test(the_default_width_follows_the_affinity_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
