/* options.h: how a pool is to be rolled. Strings are borrowed. */
#pragma once
#include "control/evacuation/evacuation.h"
#include "io/process.h"

struct roller_options {
    struct evacuation_policy policy;
    struct portion max_unavailable;
    const char *revision; /* NULL to take that of an unfinished roll of the same command, or else a new one */
    const char *command;  /* for /bin/sh */
    const char *health_command; /* optional: must pass before each wave that follows another */
    bool reboot;
    int64_t timeout_ms;        /* for each wave's drain, and each wait between waves; 0 for none */
    int64_t update_timeout_ms; /* for the command and the node's return together; 0 for none */
    int64_t health_timeout_ms; /* for all its tries together; 0 for none */
    int64_t job_wait_ms;       /* for the pods of Jobs to finish, before each wave's drain; 0 not to wait */
    const char *lease_namespace;

    /* What runs the commands: process_start and process_cancel, or a test's stand-ins. */
    struct process *(*launch)(struct loop *loop, const struct process_options *options, struct error *err);
    void (*cancel)(struct process *process);
};
