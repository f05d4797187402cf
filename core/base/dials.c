#include "core/base/dials.h"

#include <stddef.h>

#define DIAL_ROW(section, name, usual, unit, reason) {#section, #name, unit, reason, offsetof(Dials, name)},
#define DIAL_VALUE(section, name, usual, ...) usual,

const Dial dial_table[] = {DIALS(DIAL_ROW){0}};
const Dials usual_dials = {DIALS(DIAL_VALUE)};

double dial_get(const Dials *dials, const Dial *dial)
{
    return G_STRUCT_MEMBER(const double, dials, dial->offset);
}

bool dial_is_share(const Dial *dial)
{
    return g_str_equal(dial->unit, "share");
}

bool dial_set(Dials *dials, const Dial *dial, double value)
{
    enum { MOST_REPEATS = 100, MOST = 1000000000 };
    double most = dial->offset == offsetof(Dials, repeats) ? MOST_REPEATS : MOST;
    bool is_valid = value >= 0 && value <= (dial_is_share(dial) ? 1 : most);
    if (is_valid)
        G_STRUCT_MEMBER(double, dials, dial->offset) = value;
    return is_valid;
}

const Dial *dial_named(const char *section, const char *name)
{
    for (const Dial *dial = dial_table; dial->name; dial++)
        if (!g_ascii_strcasecmp(section, dial->section) && !g_ascii_strcasecmp(name, dial->name))
            return dial;
    return NULL;
}
