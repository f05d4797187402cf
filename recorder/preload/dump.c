#include "recorder/preload/dump.h"

#include <sys/uio.h>

#include "recorder/preload/run.h"
#include "schemas/dump_format.h"
#include "schemas/plan_format.h"

enum {
    FIELD_VERSION = 1,
    FIELD_PAGES,
    FIELD_RECORD_COUNT,
    FIELD_CURSOR,
    FIELD_UNUSED,
    FIELD_RECORD,
    FIELD_COUNTERS
};
enum { WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { FIRST_CHUNK = 2 * PAGE, LARGEST_CHUNK = 256 * PAGE, LARGEST_EVENT = 1536 * PAGE };

/* A padded tag with a fixed32 or a padded length: eight bytes, which one store can write. */
typedef union {
    struct {
        uint32_t tag, value;
    };
    uint64_t both;
} Field;

/* Only the first chunk has the fields after the cursor. */
typedef struct {
    Field cursor; /* the chunk's free space: its size in pages above bit 20, its offset in words below */
    Field version, pages, record_count;
} ChunkHead;

/* A Record up to its event's bytes. */
typedef struct {
    Field record, checksum, event;
} RecordHead;

static ChunkHead *first_chunk;
static ChunkHead *current_chunk;

static uint32_t padded_varint(size_t value)
{
    return (uint32_t)(0x808080 | (value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) |
                      (value << 3 & 0x7f000000));
}

static Field number_field(unsigned number, uint32_t value)
{
    return (Field){{padded_varint(number << 3 | WIRE_FIXED32), value}};
}

/* The head of a field that takes `size` bytes, the head included. */
static Field bytes_field(unsigned number, size_t size)
{
    return (Field){{padded_varint(number << 3 | WIRE_BYTES), padded_varint(size - sizeof(Field))}};
}

static long open_dump(int flags)
{
    const uint64_t parts[] = {run.id, run.parent, run.self, run.pid};
    TEXT(path);
    text_add(&path, run.dumps);
    for (size_t i = 0; i < COUNT(parts); i++) {
        text_add(&path, i ? "-" : "/");
        text_add_number(&path, parts[i], 16);
    }
    text_add(&path, DUMP_SUFFIX);
    return SYS(SYS_open, path.bytes, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0600);
}

/*
 * One write, so that processes which share the dump never interleave. Writing the zeros, unlike leaving a
 * hole, claims the disk space now: a full disk must not raise SIGBUS later. Returns the offset, or -1.
 */
static long append(long file, const void *head, size_t head_size, size_t size)
{
    enum { PIECES = 32 };
    static char zeros[4 * PAGE];
    size_t block = sizeof zeros;
    char *source = zeros;
    if (size > (PIECES - 1) * block) {
        block = size;
        source = system_map(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    struct iovec pieces[PIECES];
    pieces[0] = (struct iovec){(void *)head, head_size};
    size_t count = 1;
    for (size_t left = size - head_size; left; left -= pieces[count++].iov_len)
        pieces[count] = (struct iovec){source, left < block ? left : block};

    size_t used = first_chunk ? first_chunk->pages.value * PAGE : 0;
    bool written =
        source && system_may_grow_file(used + size) && SYS(SYS_writev, file, pieces, count) == (long)size;
    if (source && source != zeros)
        SYS(SYS_munmap, source, size);
    if (written && first_chunk)
        __atomic_fetch_add(&first_chunk->pages.value, (uint32_t)(size / PAGE), __ATOMIC_RELAXED);
    return written ? SYS(SYS_lseek, file, 0, SEEK_CUR) - (long)size : -1;
}

static void *add_chunk(int open_flags, const void *head, size_t head_size, void *address, size_t size,
                       long *offset)
{
    long file = open_dump(open_flags);
    if (file < 0)
        return NULL;
    *offset = append(file, head, head_size, size);
    int flags = MAP_SHARED | (address ? MAP_FIXED : 0);
    void *chunk = *offset < 0 ? NULL : system_map(address, size, PROT_READ | PROT_WRITE, flags, file, *offset);
    SYS(SYS_close, file);
    return chunk;
}

static uint32_t cursor_at(size_t size, size_t offset)
{
    return (uint32_t)(size / PAGE << 20 | offset / sizeof(Field));
}

static size_t room_at(uint32_t cursor)
{
    return (cursor >> 20) * PAGE - (cursor & 0xfffff) * sizeof(Field);
}

bool dump_create(void)
{
    const Field head[] = {number_field(FIELD_CURSOR, cursor_at(FIRST_CHUNK, sizeof(ChunkHead))),
                          number_field(FIELD_VERSION, DUMP_VERSION),
                          number_field(FIELD_PAGES, FIRST_CHUNK / PAGE), number_field(FIELD_RECORD_COUNT, 0),
                          bytes_field(FIELD_UNUSED, FIRST_CHUNK - sizeof(ChunkHead))};
    long offset = 0;
    first_chunk = current_chunk = add_chunk(O_CREAT | O_EXCL, head, sizeof head, NULL, FIRST_CHUNK, &offset);
    return first_chunk;
}

/* Takes `size` bytes of a chunk, and leaves them and the rest of it as two unused fields. */
static Field *take(ChunkHead *chunk, size_t size)
{
    uint32_t cursor = __atomic_load_n(&chunk->cursor.value, __ATOMIC_RELAXED);
    size_t left = 0;
    do {
        left = room_at(cursor);
        if (size + sizeof(Field) > left)
            return NULL;
    } while (!__atomic_compare_exchange_n(&chunk->cursor.value, &cursor,
                                          cursor + (uint32_t)(size / sizeof(Field)), true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    Field *taken = (Field *)chunk + (cursor & 0xfffff);
    /* If the next writer is already there, its head stays. */
    uint64_t untouched = 0;
    __atomic_compare_exchange_n(&taken[size / sizeof(Field)].both, &untouched,
                                bytes_field(FIELD_UNUSED, left - size).both, false, __ATOMIC_RELEASE,
                                __ATOMIC_RELAXED);
    __atomic_store_n(&taken->both, bytes_field(FIELD_UNUSED, size).both, __ATOMIC_RELEASE);
    return taken;
}

/* Each chunk is as large as the dump so far, up to a limit. */
static bool grow(size_t needed)
{
    size_t size = PAGE * first_chunk->pages.value;
    size = (size < LARGEST_CHUNK ? size : LARGEST_CHUNK) + (needed & -PAGE);
    const Field head[] = {number_field(FIELD_CURSOR, cursor_at(size, sizeof(Field))),
                          bytes_field(FIELD_UNUSED, size - sizeof(Field))};
    long offset = 0;
    ChunkHead *chunk = add_chunk(0, head, sizeof head, NULL, size, &offset);
    if (chunk)
        __atomic_store_n(&current_chunk, chunk, __ATOMIC_RELEASE);
    return chunk;
}

void dump_make_room(size_t size)
{
    ChunkHead *chunk = __atomic_load_n(&current_chunk, __ATOMIC_ACQUIRE);
    if (room_at(__atomic_load_n(&chunk->cursor.value, __ATOMIC_RELAXED)) < size)
        grow(size);
}

/* A record ends in an unused field of at least two bytes, which aligns the next one. */
static size_t record_size(size_t event_size)
{
    return (sizeof(RecordHead) + event_size + 2 + sizeof(Field) - 1) & -sizeof(Field);
}

uint8_t *dump_reserve(size_t size)
{
    while (size < LARGEST_EVENT) {
        ChunkHead *chunk = __atomic_load_n(&current_chunk, __ATOMIC_ACQUIRE);
        Field *taken = take(chunk, record_size(size));
        if (taken)
            return (uint8_t *)taken + sizeof(RecordHead);
        if (!grow(record_size(size)))
            break;
    }
    __atomic_fetch_add(&first_chunk->record_count.value, 1, __ATOMIC_RELAXED);
    return NULL;
}

void dump_commit(uint8_t *event, size_t size)
{
    RecordHead *head = (RecordHead *)(void *)event - 1;
    head->checksum = number_field(1, (uint32_t)XXH64(event, size, 0));
    head->event = bytes_field(2, sizeof(Field) + size);
    event[size] = 3 << 3 | WIRE_BYTES;
    event[size + 1] = (uint8_t)(record_size(size) - sizeof(RecordHead) - size - 2);
    __atomic_store_n(&head->record.both, bytes_field(FIELD_RECORD, record_size(size)).both, __ATOMIC_RELEASE);
    __atomic_fetch_add(&first_chunk->record_count.value, 1, __ATOMIC_RELEASE);
}

uint32_t dump_map_counters(void *address, size_t size, size_t blocks_offset)
{
    const Field head[] = {bytes_field(FIELD_COUNTERS, size), number_field(1, 0),
                          bytes_field(2, blocks_offset - 3 * sizeof(Field))};
    _Static_assert(sizeof head == COUNTERS_HEAD_SIZE, "the planner places the counters");
    long offset = 0;
    Field *mapped = add_chunk(0, head, sizeof head, address, size, &offset);
    if (!mapped)
        return 0;
    mapped[blocks_offset / sizeof(Field) - 1] = bytes_field(3, size - blocks_offset + sizeof(Field));
    mapped[1].value = (uint32_t)((size_t)offset / PAGE);
    return mapped[1].value;
}
