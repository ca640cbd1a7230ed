/* Windows has no fork, so op_runner is run with --no-fork. */
#pragma once

#define fork() (-1)
#define waitpid(child, status, options) (*(status) = 0, -1)
#define alarm(seconds) ((void)(seconds))
#define WIFSIGNALED(status) ((status) != 0)
#define strsignal(signal) ""
