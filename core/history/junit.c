/* JUnit XML, with the ids that `reckon run` gives to the same tests. */
#include "core/history/reports.h"
#include "core/store/history.h"

#include <expat.h>

/* A testcase, or meson's testsuite for one test that speaks TAP. */
typedef struct {
    char *id; /* NULL outside one */
    int depth;
    double seconds;
    bool failed, is_skipped, is_flaky;
} Open;

typedef struct {
    XML_Parser parser;
    TestReport *report;
    const char *problem;
    int depth;
    bool is_nextest;
    Open open;
    GHashTable *meson_twins; /* a name to the set of its qualified forms */
    GArray *meson_names;     /* MesonName */
} Reader;

typedef struct {
    guint result;
    const char *qualified;
} MesonName;

static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (g_str_equal(*attributes, name))
            return attributes[1];
    return "";
}

static void refuse(Reader *reader, const char *problem)
{
    reader->problem = problem;
    XML_StopParser(reader->parser, false);
}

/* meson writes "project:suite / name" or, in later versions, "suite - project:name"; the suite may be missing.
 */
static char *meson_name(Reader *reader, const char *project, const char *text)
{
    g_autofree char *marker = g_strconcat(" - ", project, ":", NULL);
    const char *rest = g_str_has_prefix(text, project) ? text + strlen(project) : "";
    const char *old = *rest == ':' || g_str_has_prefix(rest, " / ") ? strstr(rest, " / ") : NULL;
    const char *new = strstr(text, marker);
    const char *name = old ? old + strlen(" / ") : new ? new + strlen(marker) : *rest == ':' ? rest + 1 : NULL;
    if (!name)
        return NULL;
    g_autofree char *qualified = old   ? g_strdup_printf("%.*s/%s", (int)(old - text), text, name)
                                 : new ? g_strdup_printf("%s:%.*s/%s", project, (int)(new - text), text, name)
                                       : g_strdup_printf("%s/%s", project, name);
    MesonName noted = {reader->report->results->len,
                       g_string_chunk_insert_const(reader->report->texts, qualified)};
    g_array_append_val(reader->meson_names, noted);
    if (!g_hash_table_contains(reader->meson_twins, name))
        g_hash_table_insert(reader->meson_twins, g_strdup(name), table_new(NULL));
    set_add(g_hash_table_lookup(reader->meson_twins, name), qualified);
    return g_strdup(name);
}

static char *case_id(Reader *reader, const char *class_name, const char *name, bool has_status)
{
    if (!*class_name || g_str_equal(class_name, name))
        return g_strdup(name);
    const char *target = g_strrstr(class_name, CASE_SEPARATOR);
    if (reader->is_nextest)
        return g_strconcat(target ? target + strlen(CASE_SEPARATOR) : class_name, CASE_SEPARATOR, name, NULL);
    if (g_str_has_suffix(class_name, ".global")) /* Catch2's, for a case without a fixture */
        return g_strdup_printf("%.*s" CASE_SEPARATOR "%s", (int)(strlen(class_name) - strlen(".global")),
                               class_name, name);
    char *of_meson = has_status ? NULL : meson_name(reader, class_name, name);
    return of_meson ? of_meson : g_strconcat(class_name, ".", name, NULL);
}

/* Some writers group thousands, and some use their locale's decimal comma. */
static double read_seconds(Reader *reader, const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    g_autofree char *plain = g_strstrip(g_strjoinv(strchr(text, '.') ? "" : ".", parts));
    char *rest = NULL;
    double seconds = g_ascii_strtod(plain, &rest);
    if (*rest || !(seconds >= 0))
        refuse(reader, "a time is no number of seconds");
    return *plain ? seconds : -1;
}

static void open_test(Reader *reader, char *id, const char **attributes)
{
    const char *status = attribute(attributes, "status");
    reader->open = (Open){NULL,
                          reader->depth,
                          read_seconds(reader, attribute(attributes, "time")),
                          word_in(status, "fail failed"),
                          word_in(status, "notrun disabled skipped") ||
                              word_in(attribute(attributes, "result"), "skipped suppressed"),
                          false};
    reader->open.id = id;
}

static void start_suite(Reader *reader, const char **attributes)
{
    const char *name = attribute(attributes, "name");
    /* meson's is "project." and then the test's name, which has the project in it too. */
    for (const char *dot = strchr(name, '.'); dot && !reader->open.id && dot - name < NAME_MAX;
         dot = strchr(dot + 1, '.')) {
        g_autofree char *project = g_strndup(name, (gsize)(dot - name));
        char *id = meson_name(reader, project, dot + 1);
        if (id)
            open_test(reader, id, attributes);
    }
}

static void start_element(void *context, const char *element, const char **attributes)
{
    Reader *reader = context;
    Open *open = &reader->open;
    if (++reader->depth > REPORT_DEEPEST)
        refuse(reader, "it is nested deeper than the limit of 64");
    else if (reader->depth == 1 && !word_in(element, "testsuites testsuite"))
        refuse(reader, "it starts with neither testsuites nor testsuite, so it is not JUnit XML");
    if (reader->depth == 1) {
        reader->is_nextest = g_str_has_prefix(attribute(attributes, "name"), "nextest");
        reader->report->seed =
            g_string_chunk_insert(reader->report->texts, attribute(attributes, "random_seed"));
    }
    if (open->id) {
        open->failed |= word_in(element, "failure error");
        open->is_flaky |= word_in(element, "flakyFailure flakyError");
        open->is_skipped |= g_str_equal(element, "skipped") && reader->depth == open->depth + 1;
    } else if (g_str_equal(element, "testsuite")) {
        start_suite(reader, attributes);
    } else if (g_str_equal(element, "testcase")) {
        const char *name = attribute(attributes, "name");
        open_test(reader,
                  case_id(reader, *name ? attribute(attributes, "classname") : "", name,
                          *attribute(attributes, "status")),
                  attributes);
    }
}

static void end_element(void *context, const char *element)
{
    (void)element;
    Reader *reader = context;
    const Open *open = &reader->open;
    if (reader->depth-- != open->depth || !open->id)
        return;
    guint count = reader->report->results->len;
    GArray *names = reader->meson_names;
    if (open->is_flaky)
        test_report_add(reader->report, open->id, true, -1);
    if (open->is_skipped && !open->failed)
        names->len -= names->len && g_array_index(names, MesonName, names->len - 1).result == count;
    else if (!test_report_add(reader->report, open->id, open->failed, open->seconds))
        refuse(reader, "a testcase has no name, or one over the limit of 64 kB");
    g_clear_pointer(&reader->open.id, g_free);
}

static void start_doctype(void *context, const char *name, const char *system, const char *public,
                          int has_subset)
{
    (void)name, (void)system, (void)public;
    if (has_subset)
        refuse(context, "it has a DOCTYPE with declarations, and reckon expands no entities");
}

bool junit_read(const char *path, const GString *text, TestReport *report, GError **error)
{
    g_autoptr(GHashTable) twins = table_new((GDestroyNotify)g_hash_table_unref);
    g_autoptr(GArray) names = g_array_new(false, false, sizeof(MesonName));
    /* UTF-16 has become UTF-8 already, whatever the text declares. */
    Reader reader = {XML_ParserCreate(g_utf8_validate_len(text->str, text->len, NULL) ? "UTF-8" : NULL), report,
                     .meson_twins = twins, .meson_names = names};
    XML_SetUserData(reader.parser, &reader);
    XML_SetElementHandler(reader.parser, start_element, end_element);
    XML_SetStartDoctypeDeclHandler(reader.parser, start_doctype);
    size_t start = strspn(text->str, " \t\r\n");
    size_t line = 0;
    for (size_t i = 0; i < start; i++)
        line += text->str[i] == '\n';
    bool is_read = XML_Parse(reader.parser, text->str + start, (int)(text->len - start), true) == XML_STATUS_OK;
    if (!is_read)
        error_set(error, ERROR_USAGE, "%s:%lu:%lu: %s", path, line + XML_GetCurrentLineNumber(reader.parser),
                  XML_GetCurrentColumnNumber(reader.parser) + 1,
                  reader.problem ? reader.problem : XML_ErrorString(XML_GetErrorCode(reader.parser)));
    for (guint i = 0; is_read && i < names->len; i++) {
        const MesonName *name = &g_array_index(names, MesonName, i);
        Reported *result = &g_array_index(report->results, Reported, name->result);
        GHashTable *forms = g_hash_table_lookup(twins, result->id);
        result->id = forms && g_hash_table_size(forms) > 1 ? name->qualified : result->id;
    }
    g_free(reader.open.id);
    XML_ParserFree(reader.parser);
    return is_read;
}
