#include "core/base/moment.h"

#include "core/base/settings.h"

#include <string.h>
#include <time.h>

static GDateTime *parse_date(const char *text)
{
    g_autoptr(GRegex) form = g_regex_new("^(\\d{4})[-/.]?(\\d\\d|\\d(?=\\D))[-/.]?(\\d\\d?)(?:[ "
                                         "T]+(\\d\\d?):?(\\d\\d)(?::?(\\d\\d)(?:[.,]\\d+)?)?)?"
                                         " *(?:Z|UTC|GMT|([-+]\\d\\d):?(\\d\\d)?)?$",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return NULL;
    int parts[8] = {0};
    bool is_west = false;
    for (int i = 0; i < (int)G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_match_info_fetch(match, i + 1);
        parts[i] = part ? (int)g_ascii_strtoll(part, NULL, 10) : 0;
        is_west |= part && *part == '-';
    }
    g_autoptr(GDateTime) local =
        g_date_time_new_utc(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]);
    return local ? g_date_time_add_minutes(local, -parts[6] * 60 + (is_west ? parts[7] : -parts[7])) : NULL;
}

bool moment_parse(const char *option, const char *text, uint64_t *time, GError **error)
{
    enum { LAST_YEAR = 2500 };
    g_autofree char *tidy = g_strstrip(g_strdup(text));
    g_autoptr(GDateTime) date = parse_date(tidy);
    /* As `date -R` and mail headers write it, or seconds since 1970. */
    struct tm fields = {0};
    const char *rest = strptime(tidy, "%a, %d %b %Y %T %z", &fields);
    long offset = fields.tm_gmtoff;
    if (rest && !*rest)
        date = g_date_time_new_from_unix_utc(timegm(&fields) - offset);
    else if (g_regex_match_simple("^@?\\d{10}$", tidy, G_REGEX_RAW, 0))
        date = g_date_time_new_from_unix_utc(g_ascii_strtoll(tidy + (*tidy == '@'), NULL, 10));
    int64_t age = *tidy && g_ascii_isalpha(tidy[strlen(tidy) - 1]) ? duration_parse(tidy) : -1;
    if (date ? g_date_time_get_year(date) > LAST_YEAR : age < 0)
        return error_set(
            error, ERROR_USAGE,
            "%s is \"%s\"; write a date with the year first, such as 2027-01-31, or an age such as 14d", option,
            text);
    int64_t seconds = date ? g_date_time_to_unix(date) : g_get_real_time() / G_USEC_PER_SEC - age;
    *time = (uint64_t)MAX(seconds, 0) * 1000000000U;
    return true;
}

uint64_t moment_now(void)
{
    return (uint64_t)g_get_real_time() * 1000;
}

char *moment_date(uint64_t time)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc((gint64)(time / 1000000000U));
    return g_date_time_format(date, "%Y-%m-%d");
}

double days_between(uint64_t earlier, uint64_t later)
{
    return later > earlier ? (double)(later - earlier) / (double)NANOSECONDS_A_DAY : 0;
}
