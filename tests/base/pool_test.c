/* The thread pool. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/os/cpus.h"
#include "base/pool.h"
#include "format/file.h"
#include "support/expect.h"
#include "support/files.h"

enum { ITEMS = 1001, HEAVY = 100000, WIDTH = 3 };

typedef struct tally {
    tfc_pool *pool;
    int visits[ITEMS];
    atomic_int active[WIDTH];
    atomic_bool overlapped, helped;
} tally;

static void count_visits(void *context, size_t begin, size_t end, int worker) {
    tally *t = context;
    if (worker >= tfc_pool_width(t->pool) || atomic_fetch_add(&t->active[worker], 1) != 0)
        atomic_store(&t->overlapped, true);
    if (worker != 0)
        atomic_store(&t->helped, true);
    for (size_t i = begin; i < end; i++)
        t->visits[i]++;
    atomic_fetch_sub(&t->active[worker], 1);
}

static void *run_jobs(void *context) {
    tally *t = context;
    for (int job = 0; job < 200; job++) {
        tfc_parallel_for(t->pool, ITEMS, HEAVY, count_visits, t);
        if (job % 3 == 0)
            tfc_pool_end_run();
    }
    return NULL;
}

static void concurrent_callers_each_get_every_item_once(void **state) {
    (void)state;
    static tally tallies[2];
    tallies[0].pool = tfc_pool_new(WIDTH);
    tallies[1].pool = tfc_pool_new(WIDTH - 1);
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
    tfc_pool_free(tallies[1].pool);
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
    assert_int_equal(tfc_pool_width(wide), TFC_MIN(CPU_COUNT(&all), tfc_cpu_quota("")));
    tfc_pool_free(narrow);
    tfc_pool_free(wide);
}

/* Ends only when two callers and a worker for each are in it at once. */
static void meet(void *arrivals, size_t begin, size_t end, int worker) {
    (void)begin, (void)end, (void)worker;
    atomic_fetch_add((atomic_int *)arrivals, 1);
    while (atomic_load((atomic_int *)arrivals) < 4)
        sched_yield();
}

static void *call_meeting(void *pool) {
    static atomic_int arrivals;
    tfc_parallel_for(pool, 2, HEAVY, meet, &arrivals);
    return NULL;
}

static void two_callers_are_helped_at_once(void **state) {
    (void)state;
    tfc_pool *wide = tfc_pool_new(WIDTH), *pair = tfc_pool_new(2);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, call_meeting, pair), 0);
    call_meeting(pair);
    assert_int_equal(pthread_join(other, NULL), 0);
    tfc_pool_free(pair);
    tfc_pool_free(wide);
}

static void pools_share_their_threads(void **state) {
    (void)state;
    static tally tallies[20];
    int after_first = 0;
    for (size_t i = 0; i < TFC_COUNT_OF(tallies); i++) {
        tallies[i].pool = tfc_pool_new(WIDTH);
        tfc_parallel_for(tallies[i].pool, ITEMS, HEAVY, wait_for_help, &tallies[i]);
        if (i == 0)
            after_first = count_test_files("/proc/self/task");
    }
    assert_true(count_test_files("/proc/self/task") <= after_first);
    for (size_t i = 0; i < TFC_COUNT_OF(tallies); i++)
        tfc_pool_free(tallies[i].pool);
}

static cpu_set_t workers_cpus;

static void note_affinity(void *context, size_t begin, size_t end, int worker) {
    if (worker == 1)
        sched_getaffinity(0, sizeof workers_cpus, &workers_cpus);
    wait_for_help(context, begin, end, worker);
}

static void *call_while_pinned(void *context) {
    cpu_set_t one, afterwards;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    tally *t = context;
    t->pool = tfc_pool_new(2);
    tfc_parallel_for(t->pool, ITEMS, HEAVY, note_affinity, t);
    tfc_pool_free(t->pool);
    sched_getaffinity(0, sizeof afterwards, &afterwards);
    return CPU_EQUAL(&one, &afterwards) ? context : NULL;
}

static void workers_do_not_inherit_a_callers_affinity(void **state) {
    (void)state;
    static tally t;
    pthread_t caller;
    void *is_still_pinned;
    assert_int_equal(pthread_create(&caller, NULL, call_while_pinned, &t), 0);
    pthread_join(caller, &is_still_pinned);
    assert_non_null(is_still_pinned);
    cpu_set_t all;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_true(CPU_EQUAL(&all, &workers_cpus));
}

static int quota_after_writing(const char *path, const char *text) {
    assert_int_equal(tfc_write_file(NULL, path, tfc_bytes_of(text), &(TF_Status){0}), TF_OK);
    return tfc_cpu_quota(".");
}

static void the_quota_is_the_least_of_all_enclosing_groups(void **state) {
    (void)state;
    assert_int_equal(tfc_cpu_quota("."), INT_MAX);
    assert_int_equal(quota_after_writing("proc/self/cgroup", "0::/pod/app\n"), INT_MAX);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n"), INT_MAX);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/pod/app/cpu.max", "400000 50000\n"), 8);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/pod/cpu.max", "250000 100000\n"), 3);

    assert_int_equal(quota_after_writing("proc/self/cgroup", "5:cpuset:/\n4:cpuacct,cpu:/docker/1f\n"), INT_MAX);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"), INT_MAX);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"), INT_MAX);
    assert_int_equal(quota_after_writing("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(concurrent_callers_each_get_every_item_once),
        cmocka_unit_test(small_jobs_stay_on_the_caller),
        cmocka_unit_test(large_jobs_are_shared),
        cmocka_unit_test(the_default_width_follows_the_affinity_mask),
        cmocka_unit_test(two_callers_are_helped_at_once),
        cmocka_unit_test(pools_share_their_threads),
        cmocka_unit_test(workers_do_not_inherit_a_callers_affinity),
        scratch_test(the_quota_is_the_least_of_all_enclosing_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
