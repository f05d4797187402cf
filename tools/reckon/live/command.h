/* Runs a command under the recorder, and serves its processes' questions until it ends. */
#ifndef TOOLS_RECKON_LIVE_COMMAND_H
#define TOOLS_RECKON_LIVE_COMMAND_H

#include "tools/reckon/live/decider.h"

typedef struct {
    char *const *arguments;
    const char *folder; /* for the dumps and the socket; private and empty. NULL records nothing */
    Decider *decider;
    double seconds; /* if not 0, it runs out of sight, and is ended with all its children after so long */
} Command;

typedef struct {
    int status; /* as waitpid() gives it */
    double deciding_seconds;
    bool has_timed_out;
    int interruption; /* a signal that asked us to stop, or 0 */
} CommandEnd;

/*
 * A signal that is sent to this process alone is passed on. If the command cannot be recorded it runs all the
 * same, and `problem` is set.
 */
CommandEnd command_run(const Project *project, const Command *command, GError **problem);

/* The environment in which a command records to that folder; the usual one, with `problem` set, if it cannot.
 */
GStrv command_environment(const Project *project, const char *folder, GError **problem);

/* A new private folder whose socket's path is short enough; NULL, with an error, if there is none. */
char *command_make_folder(GError **error);

#endif
