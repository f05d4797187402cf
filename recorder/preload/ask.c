#include "recorder/preload/ask.h"

#include "recorder/preload/event.h"
#include "recorder/preload/exec.h"
#include "recorder/preload/run.h"
#include "recorder/preload/system.h"
#include "recorder/preload/trials.h"
#include "schemas/answer_format.h"
#include "schemas/dump_format.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

static Answer answer;
static const SkippedCase *cases;
static const char *texts;

static bool receive(long socket, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        long count = SYS(SYS_recvfrom, socket, (char *)bytes + done, size - done, 0, NULL, NULL);
        if (count <= 0 && count != -EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool send_question(long socket, const Text *path)
{
    static Question question;
    struct sockaddr_un address = {AF_UNIX, ""};
    struct timeval patience = {ANSWER_SECONDS, 0};
    size_t length = strlen(run.dumps);
    if (length + sizeof "/" SOCKET_NAME > sizeof address.sun_path || path->length >= sizeof question.path)
        return false;
    memcpy(address.sun_path, run.dumps, length);
    memcpy(address.sun_path + length, "/" SOCKET_NAME, sizeof "/" SOCKET_NAME);
    question.run = run.id;
    question.parent = run.parent;
    question.self = run.self;
    question.pid = run.pid;
    memcpy(question.path, path->bytes, path->length + 1);
    size_t size = offsetof(Question, path) + path->length + 1;
    return !SYS(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) &&
           !SYS(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) &&
           !SYS(SYS_connect, socket, &address, sizeof address) &&
           SYS(SYS_sendto, socket, &question, size, MSG_NOSIGNAL, NULL, 0) == (long)size;
}

static bool receive_answer(long socket)
{
    if (!receive(socket, &answer, sizeof answer))
        return false;
    size_t size = answer.case_count * sizeof *cases + answer.text_size;
    void *rest =
        size ? system_map(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : "";
    cases = rest;
    texts = rest ? (const char *)rest + size - answer.text_size : NULL;
    return rest && receive(socket, rest, size);
}

static void ask(const Text *path)
{
    long socket = SYS(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (socket < 0 || !send_question(socket, path) || !receive_answer(socket))
        answer = (Answer){.kind = ANSWER_RUN};
    SYS(SYS_close, socket);
}

static void restart(const char *program, char *const *arguments)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **all = system_map(NULL, (count + answer.text_size + 1) * sizeof *all, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!all)
        return;
    memcpy(all, arguments, count * sizeof *all);
    for (const char *text = texts; text < texts + answer.text_size; text += strlen(text) + 1)
        all[count++] = text;
    exec_observe((Exec){AT_FDCWD, 0, program, (char *const *)all, run.environment});
}

void ask_at_start(const char *program, char *const *arguments)
{
    TEXT(no_path);
    if (!run.asks)
        return;
    ask(&no_path);
    run.asks = answer.mutation.identity || answer.kind == ANSWER_RUN || answer.kind == ANSWER_ASK_AT_OPEN;
    if (answer.mutation.identity)
        trials_begin(&answer.mutation);
    if (answer.kind == ANSWER_MOVE_OUT)
        trials_move_out(texts);
    /* Only the command that answered knows what this dump stands for. */
    if (answer.kind == ANSWER_EXIT || answer.kind == ANSWER_RESTART || answer.case_count)
        event_write(&(Event){.kind = DUMP__KIND__SKIP});
    if (answer.kind == ANSWER_RESTART)
        restart(program, arguments);
    if (answer.kind != ANSWER_EXIT)
        return;
    event_write(&(Event){.kind = DUMP__KIND__EXIT, .number = answer.status});
    SYS(SYS_write, 1, texts, strlen(texts));
    SYS(SYS_exit_group, answer.status);
}

bool ask_skips_cases(void)
{
    return answer.case_count;
}

bool ask_skips_case(const char *name, long *result)
{
    if (!answer.case_count)
        return false;
    uint64_t wanted = XXH64(name, strlen(name), 0);
    const SkippedCase *first = cases;
    for (size_t count = answer.case_count; count > 1; count -= count / 2)
        if (first[count / 2].name <= wanted)
            first += count / 2;
    *result = first->result;
    return first->name == wanted;
}

const char *ask_at_open(int folder, const char *path)
{
    if (answer.kind != ANSWER_ASK_AT_OPEN || !system_can_read_text(path) ||
        !text_equal(text_base_name(path), texts))
        return path;
    TEXT(absolute);
    text_add_absolute(&absolute, folder, path);
    ask(&absolute);
    return answer.kind == ANSWER_OPEN ? texts : path;
}
