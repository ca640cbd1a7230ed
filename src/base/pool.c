/* A caller cuts its job into ranges, leases the workers that are free, and deals the ranges into a lane for each. A
 * thread claims those of its own lane one by one, so that it meets the same part of the data job after job, and then
 * helps with the others. The caller waits only for ranges that were claimed, so a worker that is late delays nothing.
 * Workers take no lock, so a caller may hold one. */
#include "base/pool.h"

#include <stdalign.h>
#include <stdatomic.h>

#include "base/checked.h"
#include "base/limits.h"
#include "base/memory/alloc.h"
#include "base/os/clock.h"
#include "base/os/float_mode.h"
#include "base/os/lock.h"
#include "base/os/thread.h"

enum {
    CYCLES_PER_RANGE = 6000,     /* Less than this does not pay for the hand-over. */
    CYCLES_PER_WAKE_UP = 100000, /* Nor does less than this pay for waking a worker. */
    RANGES_PER_THREAD = 4,
    SPIN_NANOSECONDS = 200000, /* Spans the gap between two steps of a run. */
    SPINS_PER_YIELD = 512,
    WORKER_STACK = 512 * 1024,
};

struct tfc_pool {
    int width;
};

/* One thread's share of a job. Only a thread that holds an unfinished range of that job may read more than
 * `unclaimed`. */
typedef struct lane {
    alignas(TFC_ALIGNMENT) atomic_size_t unclaimed; /* The last so many ranges before `end`. */
    size_t end;
    struct job *job;
    struct lane *next; /* The lanes of a job form a ring. */
    int index;         /* 0 is the caller's. */
} lane;

typedef struct job {
    tfc_task task;
    void *context;
    size_t count, range_count;
    alignas(TFC_ALIGNMENT) atomic_size_t unfinished;
} job;

typedef struct worker {
    lane lane;
    _Atomic(tfc_thread_id) awaited_caller; /* Whose next job it spins for, or 0. */
    atomic_uint is_asleep;
    alignas(TFC_ALIGNMENT) atomic_bool is_leased; /* Apart from what the worker polls. */
    tfc_thread thread;
} worker;

/* The lock guards changes to all but the workers. */
static tfc_mutex lock = TFC_MUTEX_INIT;
static struct {
    int pool_count;     /* Of those wider than one thread. */
    tfc_cpu_set cpus;   /* All that their makers could use. */
    atomic_int limit;   /* Enough workers for the widest pool, and for several callers to fill the CPUs. */
    atomic_int started; /* In the process that `fork_count` names. */
    atomic_uint fork_count;
    atomic_bool is_stopping;
    worker workers[TFC_MAX_THREADS - 1];
} team;

/* A burst is a caller's jobs since its last pause. Calls that come at a pace are a burst each. */
static _Thread_local struct {
    size_t burst_cycles;
    int64_t last_run_end;
    bool is_in_run;
    bool has_paused; /* Before the run that is under way. */
} this_caller;

static void relax(unsigned spins) {
    if (spins % SPINS_PER_YIELD == 0)
        tfc_yield();
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

static void run_range(const job *j, size_t range, int index) {
    size_t length = j->count / j->range_count, longer = j->count % j->range_count;
    size_t begin = range * length + TFC_MIN(range, longer);
    j->task(j->context, begin, begin + length + (range < longer), index);
}

static size_t run_lane(lane *from, const lane *own) {
    size_t ran = 0;
    for (size_t left = atomic_load(&from->unclaimed); left > 0;) {
        if (!atomic_compare_exchange_weak(&from->unclaimed, &left, left - 1))
            continue;
        run_range(from->job, from->end - left, own->index);
        left = atomic_load(&from->unclaimed);
        ran++;
    }
    return ran;
}

/* The ranges that a thread has run keep the job in place until it counts them as finished. */
static void help_and_finish(lane *own, size_t ran) {
    for (lane *other = own->next; other != own; other = other->next)
        ran += run_lane(other, own);
    atomic_fetch_sub(&own->job->unfinished, ran);
}

static bool is_wanted(const worker *self) {
    return atomic_load(&self->lane.unclaimed) > 0 || atomic_load(&team.is_stopping);
}

static void sleep_until_woken(worker *self) {
    atomic_store(&self->is_asleep, true);
    if (!is_wanted(self))
        while (atomic_load(&self->is_asleep))
            tfc_sleep_on(&self->is_asleep, true, TFC_FOREVER);
    atomic_store(&self->is_asleep, false);
}

static void wake(worker *w) {
    if (atomic_load(&w->is_asleep) && atomic_exchange(&w->is_asleep, false))
        tfc_wake_all(&w->is_asleep);
}

static void wait_until_wanted(worker *self) {
    const int64_t bedtime = tfc_nanoseconds() + SPIN_NANOSECONDS;
    for (unsigned spins = 1; !is_wanted(self); spins++) {
        relax(spins);
        if (!atomic_load(&self->awaited_caller) || (spins % SPINS_PER_YIELD == 0 && tfc_nanoseconds() > bedtime)) {
            sleep_until_woken(self);
            return;
        }
    }
}

static void *work(void *argument) {
    worker *self = argument;
    (void)tfc_float_mode_enter();
    while (!atomic_load(&team.is_stopping)) {
        const size_t ran = run_lane(&self->lane, &self->lane);
        if (ran > 0)
            help_and_finish(&self->lane, ran);
        wait_until_wanted(self);
    }
    return NULL;
}

/* The child of a fork has none of its parent's. */
static int worker_count(void) {
    return atomic_load(&team.fork_count) == tfc_fork_count() ? atomic_load(&team.started) : 0;
}

/* Any that cannot start is done without, until the next pool is made. */
static void start_workers(void *wanted) {
    int count = worker_count();
    atomic_store(&team.started, count);
    atomic_store(&team.fork_count, tfc_fork_count());
    const int total = TFC_MIN(count + *(const int *)wanted, atomic_load(&team.limit));
    for (; count < total; count++) {
        worker *next = &team.workers[count];
        *next = (worker){.awaited_caller = tfc_this_thread()};
        if (!tfc_thread_start(&next->thread, WORKER_STACK, work, next)) {
            atomic_store(&team.limit, count);
            break;
        }
    }
    atomic_store(&team.started, count);
}

static void stop_workers(void) {
    const int count = worker_count();
    atomic_store(&team.is_stopping, true);
    for (int i = 0; i < count; i++)
        wake(&team.workers[i]);
    for (int i = 0; i < count; i++)
        tfc_thread_join(team.workers[i].thread);
    atomic_store(&team.is_stopping, false);
    atomic_store(&team.started, 0);
}

/* Links the lanes of free workers in [first, end) after `last`, until there are `width`, and returns the new last.
 * Sleepers are taken only as far as the caller's burst has paid for them. *spared counts the others. */
static lane *lease_workers(lane *last, int width, int first, int end, int *spared) {
    const size_t paid_for = this_caller.burst_cycles / CYCLES_PER_WAKE_UP;
    for (int i = first; i < end && last->index + 1 < width; i++) {
        worker *w = &team.workers[i];
        if (atomic_load(&w->is_leased))
            continue;
        if ((size_t)last->index >= paid_for && atomic_load(&w->is_asleep)) {
            ++*spared;
        } else if (!atomic_exchange(&w->is_leased, true)) {
            w->lane.index = last->index + 1;
            last = last->next = &w->lane;
        }
    }
    return last;
}

/* Makes the ring of lanes, and returns how many it has. */
static int gather_lanes(lane *own, int width) {
    const int count = worker_count();
    int spared = 0;
    lane *last = lease_workers(own, width, 0, count, &spared);
    int lacking = width - 1 - last->index - spared;
    if (lacking > 0 && count < atomic_load(&team.limit)) {
        tfc_lock(&lock);
        tfc_start_threads_on(&team.cpus, start_workers, &lacking);
        tfc_unlock(&lock);
        last = lease_workers(last, width, count, worker_count(), &spared);
    }
    last->next = own;
    return last->index + 1;
}

static worker *worker_of(lane *leased) {
    return (worker *)leased;
}

/* The first range of a lane. None is empty. */
static size_t lane_start(const job *j, int index, int lane_count) {
    return tfc_divide_up(j->range_count * (size_t)index, (size_t)lane_count);
}

static void share(job *j, int width) {
    lane own = {0};
    const int lane_count = gather_lanes(&own, (int)TFC_MIN((size_t)width, j->range_count));
    lane *each = &own;
    for (int i = 0; i < lane_count; i++, each = each->next) {
        each->job = j;
        each->end = lane_start(j, i + 1, lane_count);
    }
    for (int i = 0; i < lane_count; i++, each = each->next) {
        if (i > 0 && atomic_load(&worker_of(each)->awaited_caller) != tfc_this_thread())
            atomic_store(&worker_of(each)->awaited_caller, tfc_this_thread());
        atomic_store(&each->unclaimed, each->end - lane_start(j, i, lane_count));
        if (i > 0)
            wake(worker_of(each));
    }
    help_and_finish(&own, run_lane(&own, &own));
    for (unsigned spins = 1; atomic_load(&j->unfinished) > 0; spins++)
        relax(spins);
    for (lane *leased = own.next; leased != &own; leased = each) {
        each = leased->next;
        atomic_store_explicit(&worker_of(leased)->is_leased, false, memory_order_release);
    }
}

static void add_to_burst(size_t cycles) {
    if (!this_caller.is_in_run) {
        this_caller.is_in_run = true;
        this_caller.has_paused = tfc_nanoseconds() - this_caller.last_run_end > SPIN_NANOSECONDS;
        if (this_caller.has_paused)
            this_caller.burst_cycles = 0;
    }
    if (!tfc_checked_add(this_caller.burst_cycles, cycles, &this_caller.burst_cycles))
        this_caller.burst_cycles = SIZE_MAX;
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
    if (ranges > width)
        ranges -= ranges % width;
    add_to_burst(total);
    share(&(job){task, context, count, ranges, .unfinished = ranges}, (int)width);
}

/* A caller that paused before this run will most likely pause after it. One that did not keeps its workers awake. */
void tfc_pool_end_run(void) {
    if (!this_caller.is_in_run)
        return;
    this_caller.is_in_run = false;
    this_caller.last_run_end = tfc_nanoseconds();
    for (int i = 0; this_caller.has_paused && i < worker_count(); i++)
        atomic_compare_exchange_strong(&team.workers[i].awaited_caller, &(tfc_thread_id){tfc_this_thread()}, 0);
}

tfc_pool *tfc_pool_new(int threads) {
    tfc_pool *pool = tfc_malloc(sizeof *pool);
    if (!pool)
        return NULL;
    const int available = threads == 1 ? 1 : tfc_available_cpus();
    pool->width = TFC_MIN(threads > 0 ? threads : available, TFC_MAX_THREADS);
    if (pool->width == 1)
        return pool;
    const int limit = TFC_MIN(TFC_MAX(pool->width, available), TFC_MAX_THREADS) - 1;
    tfc_lock(&lock);
    team.pool_count++;
    tfc_add_process_cpus(&team.cpus);
    if (limit > atomic_load(&team.limit))
        atomic_store(&team.limit, limit);
    tfc_unlock(&lock);
    return pool;
}

void tfc_pool_free(tfc_pool *pool) {
    if (tfc_pool_width(pool) > 1) {
        tfc_lock(&lock);
        if (--team.pool_count == 0) {
            stop_workers();
            team.cpus = (tfc_cpu_set){0};
            atomic_store(&team.limit, 0);
        }
        tfc_unlock(&lock);
    }
    tfc_free(pool);
}

int tfc_pool_width(const tfc_pool *pool) {
    return pool ? pool->width : 1;
}
