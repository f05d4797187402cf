#include "tools/reckon/live/command.h"

#include "schemas/dump_format.h"
#include "tools/reckon/common/launch.h"

#include <errno.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_TEMPORARY_FOLDER = 70, CLIENT_SECONDS = 2 };

char *command_make_folder(GError **error)
{
    g_autofree char *usual = path_resolve(g_get_tmp_dir(), NULL);
    const char *const choices[] = {strlen(usual) <= LONGEST_TEMPORARY_FOLDER ? usual : "/tmp", "/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *folder = g_build_filename(choices[i], "reckon-XXXXXX", NULL);
        if (mkdtemp(folder))
            return g_steal_pointer(&folder);
    }
    error_set(error, ERROR_FAILED, "cannot make a folder in %s: %s; set TMPDIR", usual, g_strerror(errno));
    return NULL;
}

/* -1 on failure. Nobody gets an answer then, and everything runs. */
static int listen_in(const char *folder, GError **problem)
{
    struct sockaddr_un address = {AF_UNIX, ""};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s/" SOCKET_NAME, folder);
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (server >= 0 && !bind(server, (struct sockaddr *)&address, sizeof address) && !listen(server, SOMAXCONN))
        return server;
    error_set(problem, ERROR_FAILED, "cannot listen on %s: %s", address.sun_path, g_strerror(errno));
    close(server);
    return -1;
}

static void serve(int server, Decider *decider)
{
    int client = accept4(server, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0)
        return;
    struct timeval patience = {CLIENT_SECONDS, 0}; /* it may have been stopped */
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    Question question;
    ssize_t size = recv(client, &question, sizeof question, 0);
    if (size > (ssize_t)offsetof(Question, path) && !((const char *)&question)[size - 1]) {
        g_autoptr(GByteArray) answer = g_byte_array_new();
        decider_answer(decider, &question, answer);
        send(client, answer->data, answer->len, MSG_NOSIGNAL);
    }
    close(client);
}

/* The recorder takes its own two entries out again, which leaves the user's LD_PRELOAD. */
GStrv command_environment(const Project *project, const char *folder, GError **problem)
{
    g_autofree char *preload = folder ? launch_preload(problem) : NULL;
    if (!preload)
        return g_get_environ();
    g_auto(GStrv) usual = launch_environment(project);
    GPtrArray *entries = g_ptr_array_new();
    for (char **entry = usual; *entry; entry++)
        if (!g_str_has_prefix(*entry, "REC_DIR=/"))
            g_ptr_array_add(entries, g_strdup(*entry));
    g_ptr_array_add(entries, g_strconcat("LD_PRELOAD=", preload, NULL));
    g_ptr_array_add(entries, g_strconcat(LINK_VARIABLE, folder, NULL));
    g_ptr_array_add(entries, NULL);
    return (GStrv)g_ptr_array_free(entries, false);
}

/* The terminal signals the whole group, so only a signal from a process needs passing on. */
static void take_signal(int signals, pid_t child, bool is_hidden, CommandEnd *end)
{
    struct signalfd_siginfo signal;
    if (read(signals, &signal, sizeof signal) != sizeof signal || signal.ssi_signo == SIGCHLD)
        return;
    end->interruption = (int)signal.ssi_signo;
    if (is_hidden)
        kill(-child, SIGKILL);
    else if (signal.ssi_code <= 0)
        kill(child, end->interruption);
}

static void wait_and_serve(pid_t child, int signals, int server, const Command *command, CommandEnd *end)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(command->seconds * G_USEC_PER_SEC);
    struct pollfd sources[] = {{signals, POLLIN, 0}, {server, POLLIN, 0}};
    while (!waitpid(child, &end->status, signals < 0 ? 0 : WNOHANG)) {
        int64_t left = CLAMP((deadline - g_get_monotonic_time()) / 1000, 0, INT32_MAX);
        bool is_limited = command->seconds > 0 && !end->has_timed_out;
        poll(sources, G_N_ELEMENTS(sources), is_limited ? (int)left : -1);
        end->has_timed_out |= is_limited && !left;
        if (end->has_timed_out)
            kill(-child, SIGKILL);
        if (sources[0].revents)
            take_signal(signals, child, command->seconds > 0, end);
        int64_t start = g_get_monotonic_time();
        if (sources[1].revents)
            serve(server, command->decider);
        end->deciding_seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    }
}

CommandEnd command_run(const Project *project, const Command *command, GError **problem)
{
    g_auto(GStrv) environment = command_environment(project, command->folder, problem);
    sigset_t wanted;
    sigset_t old_mask;
    sigemptyset(&wanted);
    const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&wanted, numbers[i]);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &wanted, &old_mask);
    int signals = signalfd(-1, &wanted, SFD_CLOEXEC);
    int server =
        signals >= 0 && command->folder && !(problem && *problem) ? listen_in(command->folder, problem) : -1;
    fflush(NULL);
    pid_t child = fork();
    if (child <= 0) { /* with no second process, the command takes this one's place */
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &old_mask, NULL);
        if (command->seconds > 0 && !child)
            launch_hide();
        _exit(launch_exec(command->arguments, child ? environ : environment));
    }
    if (command->seconds > 0)
        setpgid(child, child);
    CommandEnd end = {0};
    wait_and_serve(child, signals, server, command, &end);
    if (command->seconds > 0)
        kill(-child, SIGKILL); /* whatever it has left behind */
    close(server);
    for (struct pollfd left = {signals, POLLIN, 0}; poll(&left, 1, 0) > 0;) { /* or it would end the analysis */
        struct signalfd_siginfo signal;
        end.interruption = read(signals, &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD
                               ? (int)signal.ssi_signo
                               : end.interruption;
    }
    close(signals);
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return end;
}
