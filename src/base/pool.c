/* A job is cut into ranges. Each thread claims those of its own lane one by one, so that it meets the same part of the
 * data job after job, and then helps with the others. The caller waits only for ranges that were claimed, so a worker
 * that is late, asleep or lost to a fork delays nothing. A caller that finds the pool busy runs its own ranges alone.
 */
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/limits.h"
#include "base/memory/alloc.h"
#include "base/os/clock.h"
#include "base/os/float_mode.h"

enum {
    CYCLES_PER_RANGE = 6000, /* Less than this does not pay for the hand-over. */
    RANGES_PER_THREAD = 4,
    SPIN_NANOSECONDS = 200000, /* Spans the gap between two steps of a run. */
    SPINS_PER_YIELD = 512,
    WORKER_STACK = 512 * 1024,
};

typedef struct job {
    tfc_task task;
    void *context;
    size_t count, range_count;
} job;

/* Worker 0 is the caller, and has no thread. */
typedef struct worker {
    tfc_pool *pool;
    pthread_t thread;
    int index;
    atomic_size_t unclaimed; /* Of its lane. */
    char separation[TFC_ALIGNMENT];
} worker;

struct tfc_pool {
    int width, started;
    pid_t process; /* Whose threads those are. */
    atomic_bool stopping;
    sem_t wake;
    char read_mostly_end[TFC_ALIGNMENT]; /* Waiting workers poll what is above, so nothing there may change often. */
    atomic_bool busy;
    atomic_int sleepers;
    job job;
    atomic_size_t unfinished;
    char separation[TFC_ALIGNMENT];
    worker workers[];
};

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD == 0)
        sched_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

static void run_range(const job *j, size_t range, int index) {
    size_t length = j->count / j->range_count, longer = j->count % j->range_count;
    size_t begin = range * length + TFC_MIN(range, longer);
    j->task(j->context, begin, begin + length + (range < longer), index);
}

/* The first range of a lane. The caller's always has one. */
static size_t lane_start(const tfc_pool *pool, int lane) {
    return tfc_divide_up(pool->job.range_count * (size_t)lane, (size_t)pool->width);
}

/* Returns how many ranges it ran. They keep the job in place until they are counted as finished. */
static size_t run_unclaimed(tfc_pool *pool, int index) {
    size_t ran = 0;
    for (int i = 0; i < pool->width; i++) {
        const int lane = (index + i) % pool->width;
        atomic_size_t *unclaimed = &pool->workers[lane].unclaimed;
        for (size_t left = atomic_load(unclaimed); left > 0;) {
            if (!atomic_compare_exchange_weak(unclaimed, &left, left - 1))
                continue;
            run_range(&pool->job, lane_start(pool, lane + 1) - left, index);
            left = atomic_load(unclaimed);
            ran++;
        }
    }
    if (ran > 0)
        atomic_fetch_sub(&pool->unfinished, ran);
    return ran;
}

static bool is_wanted(const worker *self) {
    return atomic_load(&self->unclaimed) > 0 || atomic_load(&self->pool->stopping);
}

static void wait_until_wanted(const worker *self) {
    int64_t bedtime = tfc_nanoseconds() + SPIN_NANOSECONDS;
    for (unsigned spins = 1; !is_wanted(self); spins++) {
        relax(spins);
        if (spins % SPINS_PER_YIELD == 0 && tfc_nanoseconds() > bedtime) {
            atomic_fetch_add(&self->pool->sleepers, 1);
            if (!is_wanted(self)) /* Otherwise the count stays, and costs one needless wake-up later. */
                sem_wait(&self->pool->wake);
            return;
        }
    }
}

static void wake_sleepers(tfc_pool *pool) {
    if (atomic_load(&pool->sleepers) > 0)
        for (int n = atomic_exchange(&pool->sleepers, 0); n > 0; n--)
            sem_post(&pool->wake);
}

static void *work(void *argument) {
    const worker *self = argument;
    (void)tfc_float_mode_enter();
    while (!atomic_load(&self->pool->stopping)) {
        run_unclaimed(self->pool, self->index);
        wait_until_wanted(self);
    }
    return NULL;
}

/* Workers block every signal, so that the host's handlers run on its own threads. Any that cannot start is done
 * without. */
static void start_workers(tfc_pool *pool) {
    pool->process = getpid();
    pool->started = 0;
    atomic_store(&pool->sleepers, 0);
    sem_init(&pool->wake, 0, 0);
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, WORKER_STACK);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    for (; pool->started < pool->width - 1; pool->started++) {
        worker *next = &pool->workers[pool->started + 1];
        next->pool = pool;
        next->index = pool->started + 1;
        if (pthread_create(&next->thread, &attributes, work, next) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

static void share(tfc_pool *pool, const job *j) {
    if (!pool->process)
        start_workers(pool);
    pool->job = *j;
    atomic_store(&pool->unfinished, j->range_count);
    for (int lane = 0; lane < pool->width; lane++)
        atomic_store(&pool->workers[lane].unclaimed, lane_start(pool, lane + 1) - lane_start(pool, lane));
    wake_sleepers(pool);
    bool unaided = run_unclaimed(pool, 0) == j->range_count;
    for (unsigned spins = 1; atomic_load(&pool->unfinished) > 0; spins++)
        relax(spins);
    if (unaided && pool->process != getpid())
        start_workers(pool);
}

void tfc_parallel_for(tfc_pool *pool, size_t count, size_t cycles, tfc_task task, void *context) {
    size_t total;
    if (!tfc_checked_mul(count, cycles, &total))
        total = SIZE_MAX;
    size_t width = (size_t)tfc_pool_width(pool);
    size_t ranges = TFC_MIN(TFC_MIN(count, width * RANGES_PER_THREAD), total / CYCLES_PER_RANGE);
    if (width == 1 || ranges < 2) {
        if (count > 0)
            task(context, 0, count, 0);
        return;
    }
    const job j = {task, context, count, ranges > width ? ranges - ranges % width : ranges};
    if (atomic_exchange(&pool->busy, true)) {
        for (size_t range = 0; range < j.range_count; range++)
            run_range(&j, range, 0);
        return;
    }
    share(pool, &j);
    atomic_store(&pool->busy, false);
}

int tfc_available_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

tfc_pool *tfc_pool_new(int threads) {
    int width = threads > 0 ? threads : tfc_available_cpus();
    width = TFC_MIN(width, TFC_MAX_THREADS);
    tfc_pool *pool = tfc_calloc(1, sizeof *pool + (size_t)width * sizeof(worker));
    if (pool)
        pool->width = width;
    return pool;
}

void tfc_pool_free(tfc_pool *pool) {
    if (pool && pool->process && pool->process == getpid()) {
        atomic_store(&pool->stopping, true);
        wake_sleepers(pool);
        for (int i = 1; i <= pool->started; i++)
            pthread_join(pool->workers[i].thread, NULL);
        sem_destroy(&pool->wake);
    }
    tfc_free(pool);
}

int tfc_pool_width(const tfc_pool *pool) {
    return pool ? pool->width : 1;
}
