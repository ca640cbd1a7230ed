/* Windows has no such limits, so a test that sets one is skipped. */
#pragma once

struct rlimit {
    size_t rlim_cur, rlim_max;
};

#define getrlimit(resource, limit) (*(limit) = (struct rlimit){0}, _skip(__FILE__, __LINE__), 0)
#define setrlimit(...) 0
#define SIGXFSZ SIGTERM
