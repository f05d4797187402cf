/* One program from its exec to its end, as its dump tells it. */
#ifndef ANALYZER_PROCESS_H
#define ANALYZER_PROCESS_H

#include "core/runner/runner.h"
#include "schemas/dump_format.h"

typedef Dump__Event Event;

enum { STATUS_UNKNOWN = -1 };

typedef struct Process Process;
struct Process {
    uint64_t id, run_id, parent_id, pid;
    char *dump;             /* its path; NULL for a child that left none */
    GPtrArray *events;      /* Event, by time; empty if the dump is damaged */
    GHashTable *hits;       /* the id of some counters to a GArray of the uint32_t indexes that are not zero */
    const Event *first_cut; /* or NULL */
    bool is_damaged, has_failed_case, was_told_to_skip;

    /* Set by recording_read(). */
    Process *parent;
    GPtrArray *children; /* by time */
    const Event *exec;   /* the parent's note of it, or NULL */
    const Event *start;  /* or NULL */
    GStrv arguments;
    char *program;            /* the file that was executed; the last component is not resolved */
    const Process *successor; /* the last program that it became by exec, or NULL */
    int status;               /* of that one */
    bool is_under_valgrind;   /* which may change the status after the program has noted it */
    bool is_alive;

    struct FoundTest *test; /* the innermost that it belongs to, or NULL */
    bool is_runner;         /* of tests that it names */
};

/* NULL if the name is not a dump's. The dump is read by process_read(). */
Process *process_new(const char *dump);
Process *process_new_unrecorded(const Process *parent, const Event *exec);
void process_free(Process *process);

/* Whatever cannot be read, a dump of another version too, sets is_damaged. */
void process_read(Process *process);

/* Sets `start`, `arguments` and `program`, once `exec` is known. */
void process_find_launch(Process *process);

/* Copies of a launch's arguments. */
GStrv event_arguments(const Event *launch);

/* For sorting an array of pointers to events. */
int event_compare_times(gconstpointer left, gconstpointer right);

/* How it was launched, by its own account or else its parent's; NULL if neither is left. */
const Event *process_launch(const Process *process);

/* The time of its last event; 0 if it has none. */
uint64_t process_end(const Process *process);

/* The base name of its program, or "". */
const char *process_name(const Process *process);

/* The base name of the ELF file that ran, which for a script is the interpreter; or "". */
const char *process_executable_name(const Process *process);

/* Appends it and all its descendants, parents first. */
void process_collect(Process *process, GPtrArray *list);
void process_add_to_set(Process *process, GHashTable *set);

/* The runner that it is by its program and arguments, or NULL. */
const Runner *process_runner(const Process *process);

bool process_is_under_runner(const Process *process);

/* False for NULL. */
bool process_is_make(const Process *process);

/* Whether it is a shell or the like, or a script that one runs. */
bool process_is_interpreter(const Process *process);

/* A new table of the variables that it started with, as World's `environment`. */
GHashTable *process_environment(const Process *process);

/* Why its dump does not tell all that it did, or NONE. Sets `detail`, which the process owns. */
Dump__Cause process_blind_spot(const Process *process, const char **detail);

#endif
