#include "core/store/fact_list.h"

static void put_varint(GByteArray *bytes, uint64_t value)
{
    do {
        uint8_t byte = (uint8_t)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        g_byte_array_append(bytes, &byte, 1);
        value >>= 7;
    } while (value);
}

static bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        *value |= (uint64_t)(**at & 0x7f) << shift;
        if (!(*(*at)++ & 0x80))
            return true;
    }
    return false;
}

static uint64_t id_at(const GPtrArray *list, guint index)
{
    return ((const Fact *)list->pdata[index])->id;
}

GBytes *fact_list_pack(const GPtrArray *list)
{
    GByteArray *bytes = g_byte_array_new();
    uint64_t previous = 0;
    for (guint first = 0, last = 0; first < list->len; first = ++last) {
        while (last + 1 < list->len && id_at(list, last + 1) == id_at(list, last) + 1)
            last++;
        uint64_t id = id_at(list, first);
        put_varint(bytes, id >= previous ? (id - previous) * 2 : (previous - id) * 2 - 1);
        put_varint(bytes, last - first);
        previous = id_at(list, last);
    }
    return g_byte_array_free_to_bytes(bytes);
}

/* Reads the runs of consecutive ids. */
typedef struct {
    const uint8_t *at, *end;
    uint64_t first, last;
} Runs;

static Runs runs_of(GBytes *packed)
{
    gsize size = 0;
    const uint8_t *bytes = g_bytes_get_data(packed, &size);
    return (Runs){bytes, size ? bytes + size : bytes, 0, 0};
}

/* A run that is cut off comes out as the id 0, which no fact has. */
static bool runs_next(Runs *runs)
{
    uint64_t distance = 0;
    uint64_t more = 0;
    if (runs->at == runs->end)
        return false;
    bool is_whole = take_varint(&runs->at, runs->end, &distance) && take_varint(&runs->at, runs->end, &more);
    runs->first = is_whole ? runs->last + (distance % 2 ? ~(distance / 2) : distance / 2) : 0;
    runs->last = runs->first + more;
    return true;
}

int64_t fact_list_count(const Facts *facts, GBytes *packed)
{
    uint64_t count = 0;
    for (Runs runs = runs_of(packed); runs_next(&runs);) {
        count += runs.last - runs.first + 1;
        if (!facts_has_all(facts, runs.first, runs.last) || count > facts_limit(facts))
            return -1;
    }
    return (int64_t)count;
}

GPtrArray *fact_list_unpack(const Facts *facts, GBytes *packed)
{
    uint64_t count = 0;
    for (Runs runs = runs_of(packed); runs_next(&runs);)
        count += runs.last - runs.first + 1;
    GPtrArray *list = g_ptr_array_sized_new((guint)count);
    for (Runs runs = runs_of(packed); runs_next(&runs);)
        facts_append_range(facts, runs.first, runs.last, list);
    return list;
}
