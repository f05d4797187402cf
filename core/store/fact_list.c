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

GPtrArray *fact_list_unpack(const Facts *facts, GBytes *packed)
{
    gsize size = 0;
    const uint8_t *at = g_bytes_get_data(packed, &size);
    const uint8_t *end = size ? at + size : at;
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (uint64_t id = 0, distance = 0, more = 0; at < end;) {
        if (!take_varint(&at, end, &distance) || !take_varint(&at, end, &more))
            return NULL;
        id += distance % 2 ? ~(distance / 2) : distance / 2;
        for (;; id++, more--) {
            if (!facts_by_id(facts, id) || list->len >= facts_limit(facts))
                return NULL;
            g_ptr_array_add(list, (gpointer)facts_by_id(facts, id));
            if (!more)
                break;
        }
    }
    return g_steal_pointer(&list);
}
