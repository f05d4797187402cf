/* Manifests on disk: gzipped, alone or in a folder. */
#include "core/base/git.h"
#include "lanes/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum { LARGEST_MANIFEST = 128 << 20, CHUNK = 1 << 16 };

static Manifest *read_file(const char *path, GError **error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_set(error, ERROR_FAILED, "cannot read the manifest %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *chunk = g_malloc(CHUNK);
    int code = Z_OK;
    const char *problem = NULL;
    /* After each read, since in zlib 1.3.2 the next one forgets that the file was cut short. */
    for (int count = 1; count > 0 && code == Z_OK && text->len <= LARGEST_MANIFEST;) {
        count = gzread(file, chunk, CHUNK);
        g_string_append_len(text, chunk, MAX(count, 0));
        problem = gzerror(file, &code);
    }
    if (text->len > LARGEST_MANIFEST)
        error_set(error, ERROR_DAMAGED, "%s holds more than the limit of 128 MB", path);
    else if (code != Z_OK)
        error_set(error, code == Z_ERRNO ? ERROR_FAILED : ERROR_DAMAGED, "%s, at byte %ld", problem,
                  (long)gzoffset(file));
    gzclose(file);
    json_t *document = text->len > LARGEST_MANIFEST || code != Z_OK
                           ? NULL
                           : json_parse(path, text, JSON_REJECT_DUPLICATES, ERROR_DAMAGED, error);
    return document ? manifest_parse(document, path, error) : NULL;
}

/* The time is inside each, and a copied file has another name and date. One that is bad may be the one meant.
 */
static Manifest *read_folder(const Project *project, const char *path, GDir *folder, GError **error)
{
    g_autofree char *date = git_text(
        project->root, (const char *const[]){"log", "-1", "--no-show-signature", "--format=%ct", NULL}, NULL);
    uint64_t limit = date ? g_ascii_strtoull(date, NULL, 10) * 1000000000U : UINT64_MAX;
    g_autoptr(GHashTable) names = table_new(NULL);
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        if (path_has_extension(name, ".gz .json"))
            set_add(names, name);
    g_autoptr(GPtrArray) sorted = table_sorted_keys(names);
    g_autoptr(Manifest) newest = NULL;
    g_autoptr(GError) problem = NULL;
    for (guint i = sorted->len; i--;) {
        /* Those that `publish` has named need not be opened to be passed over. */
        uint64_t named = g_str_has_prefix(sorted->pdata[i], "manifest-")
                             ? g_ascii_strtoull((char *)sorted->pdata[i] + strlen("manifest-"), NULL, 10)
                             : 0;
        if (named > INT32_MAX / 2 &&
            (named > limit / 1000000000U || (newest && named < newest->time / 1000000000U)))
            continue;
        g_autofree char *file = g_build_filename(path, sorted->pdata[i], NULL);
        g_clear_error(&problem);
        g_autoptr(Manifest) manifest = read_file(file, &problem);
        if (problem && problem->code == ERROR_FAILED) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return NULL;
        }
        if (manifest && manifest->time <= limit && (!newest || manifest->time > newest->time)) {
            g_clear_pointer(&newest, manifest_free);
            newest = g_steal_pointer(&manifest);
        }
    }
    if (!newest)
        error_set(error, ERROR_MISSING, "%s has no sound manifest from before this commit%s%s", path,
                  problem ? "; " : "", problem ? problem->message : "");
    return g_steal_pointer(&newest);
}

Manifest *manifest_read(const Project *project, const char *path, GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    return folder ? read_folder(project, path, folder, error) : read_file(path, error);
}

char *manifest_write(const Manifest *manifest, const char *path, GError **error)
{
    g_autofree char *target = g_file_test(path, G_FILE_TEST_IS_DIR)
                                  ? g_strdup_printf("%s/manifest-%lu-%08lx.json.gz", path,
                                                    manifest->time / 1000000000U, manifest->seed)
                                  : g_strdup(path);
    g_autofree char *text = json_dumps(manifest->document, JSON_COMPACT | JSON_REAL_PRECISION(12));
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    gzFile file = descriptor < 0 ? NULL : gzdopen(descriptor, "wb");
    bool is_written = file && gzputs(file, text) > 0;
    if (file && gzclose(file) == Z_OK && is_written && !rename(draft, target))
        return g_steal_pointer(&target);
    error_set(error, ERROR_FAILED, "cannot write %s: %s", target, g_strerror(errno));
    unlink(draft);
    return NULL;
}
