#include "recorder/preload/event.h"

#include <sys/ioctl.h>

#include "recorder/preload/dump.h"
#include "recorder/preload/run.h"

enum {
    FIELD_KIND = 1,
    FIELD_TIME,
    FIELD_PID,
    FIELD_NUMBER,
    FIELD_DETAIL,
    FIELD_NAME,
    FIELD_PATH,
    FIELD_ACCESS,
    FIELD_MODE,
    FIELD_SIZE,
    FIELD_IDENTITY,
    FIELD_CHANGED,
    FIELD_ARGUMENT,
    FIELD_DIRECTORY,
    FIELD_STREAM,
    FIELD_VARIABLE,
    FIELD_VALUE,
    FIELD_ADDRESS,
    FIELD_THREAD,
    FIELD_FRAMEWORK,
    FIELD_NOTES
};

enum { NULL_DEVICE = 1 << 8 | 3, SECRET_LIMIT = 1024 };

/* Each event is encoded twice: first only to count its bytes. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} Encoder;

/* What both encodings must agree on. */
typedef struct {
    uint64_t time, pid, streams[3];
    const char *directory;
    const char *const *secrets; /* variables' values, up to a NULL */
} Context;

static void put_bytes(Encoder *encoder, const void *bytes, size_t size)
{
    if (encoder->bytes && encoder->size + size <= encoder->capacity)
        memcpy(encoder->bytes + encoder->size, bytes, size);
    encoder->size += size;
}

static void put_varint(Encoder *encoder, uint64_t value)
{
    do {
        if (encoder->size < encoder->capacity)
            encoder->bytes[encoder->size] = (uint8_t)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        encoder->size++;
        value >>= 7;
    } while (value);
}

static void put_number(Encoder *encoder, unsigned field, uint64_t value)
{
    if (!value && field != FIELD_STREAM)
        return;
    put_varint(encoder, field << 3);
    put_varint(encoder, value);
}

static void put_text_head(Encoder *encoder, unsigned field, size_t length)
{
    put_varint(encoder, field << 3 | 2);
    put_varint(encoder, length);
}

static void put_text(Encoder *encoder, unsigned field, const char *text)
{
    if (!text)
        return;
    put_text_head(encoder, field, strlen(text));
    put_bytes(encoder, text, strlen(text));
}

static void put_without_secrets(Encoder *encoder, const char *text, const char *const *secrets)
{
    const char *plain = text;
    while (*secrets && *text) {
        const char *rest = NULL;
        for (const char *const *secret = secrets; *secret && !rest; secret++)
            rest = text_after(text, *secret);
        if (rest) {
            put_bytes(encoder, plain, (size_t)(text - plain));
            put_bytes(encoder, SECRET_MARK, sizeof SECRET_MARK - 1);
            plain = rest;
        }
        text = rest ? rest : text + 1;
    }
    put_bytes(encoder, plain, strlen(plain));
}

static void put_argument(Encoder *encoder, unsigned field, const char *text, const char *const *secrets)
{
    Encoder counter = {0};
    put_without_secrets(&counter, text, secrets);
    put_text_head(encoder, field, counter.size);
    put_without_secrets(encoder, text, secrets);
}

static void put_launch(Encoder *encoder, const Event *event, const Context *context)
{
    for (char *const *argument = event->arguments; *argument; argument++)
        put_argument(encoder, FIELD_ARGUMENT, *argument, context->secrets);
    put_text(encoder, FIELD_DIRECTORY, context->directory);
    for (size_t i = 0; i < COUNT(context->streams); i++)
        put_number(encoder, FIELD_STREAM, context->streams[i]);
    for (char *const *entry = event->environment; event->kind == DUMP__KIND__START && *entry; entry++) {
        size_t length = text_span(*entry, "=");
        if (!(*entry)[length])
            continue;
        put_text_head(encoder, FIELD_VARIABLE, length);
        put_bytes(encoder, *entry, length);
        uint64_t value = encoder->bytes ? variable_hash(*entry, length, *entry + length + 1, run.root) : 0;
        put_varint(encoder, FIELD_VALUE << 3 | 1);
        put_bytes(encoder, &value, sizeof value);
    }
}

static void put_event(Encoder *encoder, const Event *event, const Context *context)
{
    put_number(encoder, FIELD_KIND, event->kind);
    put_number(encoder, FIELD_TIME, context->time);
    put_number(encoder, FIELD_PID, context->pid);
    put_number(encoder, FIELD_NUMBER, event->number);
    put_number(encoder, FIELD_DETAIL, event->detail);
    if (event->name)
        put_argument(encoder, FIELD_NAME, event->name, context->secrets);
    put_text(encoder, FIELD_PATH, event->path);
    put_number(encoder, FIELD_ACCESS, event->access);
    if (event->status && event->status->st_mode) {
        put_number(encoder, FIELD_MODE, event->status->st_mode);
        put_number(encoder, FIELD_SIZE, (uint64_t)event->status->st_size);
        put_number(encoder, FIELD_IDENTITY, file_identity(event->status));
        put_number(encoder, FIELD_CHANGED, nanoseconds(event->status->st_ctim));
    }
    if (event->arguments)
        put_launch(encoder, event, context);
    put_number(encoder, FIELD_ADDRESS, event->address);
    put_number(encoder, FIELD_THREAD, event->thread);
    put_number(encoder, FIELD_FRAMEWORK, event->framework);
    if (event->notes) {
        put_text_head(encoder, FIELD_NOTES, event->notes->length);
        put_bytes(encoder, event->notes->bytes, event->notes->length);
    }
}

uint64_t event_stream(int descriptor, struct stat *status)
{
    char terminal[64];
    if (SYS(SYS_fstat, descriptor, status))
        return STREAM_QUIET;
    const uint64_t parts[] = {status->st_dev, status->st_ino};
    uint64_t stream = XXH64(parts, sizeof parts, 0) & ~(uint64_t)STREAM_KIND;
    if (S_ISCHR(status->st_mode) &&
        (status->st_rdev == NULL_DEVICE || !SYS(SYS_ioctl, descriptor, TCGETS, terminal)))
        return stream | STREAM_QUIET;
    return stream | (S_ISFIFO(status->st_mode) ? STREAM_PIPE : STREAM_OTHER);
}

static void write_in_context(const Event *event, const Context *context)
{
    Encoder counter = {0};
    put_event(&counter, event, context);
    Encoder encoder = {dump_reserve(counter.size), 0, counter.size};
    if (!encoder.bytes)
        return;
    put_event(&encoder, event, context);
    dump_commit(encoder.bytes, counter.size);
}

static size_t find_secrets(char *const *environment, const char **secrets, size_t limit)
{
    size_t count = 0;
    for (char *const *entry = environment; *entry && count < limit; entry++) {
        size_t length = text_span(*entry, "=");
        if (!(*entry)[length] || !variable_is_secret(*entry, length, *entry + length + 1))
            continue;
        if (secrets)
            secrets[count] = *entry + length + 1;
        count++;
    }
    return count;
}

/* The child's environment may lack a secret that this process put in its command line. */
static void write_launch(const Event *event, Context context)
{
    size_t limit = find_secrets(event->environment, NULL, SECRET_LIMIT) +
                   find_secrets(run.environment, NULL, SECRET_LIMIT);
    const char *secrets[limit + 1];
    size_t count = limit ? find_secrets(event->environment, secrets, limit) : 0;
    count += find_secrets(run.environment, secrets + count, limit - count);
    secrets[count] = NULL;
    context.secrets = secrets;

    struct stat status = {0};
    for (int i = 0; i < (int)COUNT(context.streams); i++)
        context.streams[i] = event_stream(i, &status);
    TEXT(directory);
    context.directory = text_add_descriptor(&directory, AT_FDCWD) ? directory.bytes : "/";
    write_in_context(event, &context);
}

void event_write(const Event *event)
{
    const char *no_secrets = NULL;
    Context context = {.time = system_now(), .pid = (uint64_t)SYS(SYS_getpid), .secrets = &no_secrets};
    if (event->arguments)
        write_launch(event, context);
    else
        write_in_context(event, &context);
}

void event_blind(Dump__Cause cause, const char *name)
{
    event_write(&(Event){.kind = DUMP__KIND__BLIND, .number = cause, .name = name});
}
