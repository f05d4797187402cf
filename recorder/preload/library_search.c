#include "recorder/preload/library_search.h"

#include "recorder/preload/files.h"
#include "recorder/preload/text.h"

typedef struct {
    const char *path, *strings, *rpath, *runpath;
} Object;

static Object read_object(const struct link_map *map, const char *path)
{
    Object object = {.path = path};
    /* The loader has added the load address, unless the section is read-only. */
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag; entry++)
        if (entry->d_tag == DT_STRTAB)
            object.strings =
                (const char *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < map->l_addr ? map->l_addr : 0));
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag; entry++) {
        if (entry->d_tag == DT_RPATH)
            object.rpath = object.strings + entry->d_un.d_val;
        else if (entry->d_tag == DT_RUNPATH)
            object.runpath = object.strings + entry->d_un.d_val;
    }
    if (object.runpath)
        object.rpath = NULL;
    return object;
}

static void add_folder(Text *path, const char *folder, size_t length, const char *origin)
{
    const char *rest = text_after(folder, "$ORIGIN");
    rest = rest ? rest : text_after(folder, "${ORIGIN}");
    if (rest) {
        text_add_bytes(path, origin, (size_t)(text_base_name(origin) - origin));
        length -= (size_t)(rest - folder);
        folder = rest;
    }
    if (!path->length && *folder != '/')
        text_add(path, ".");
    text_add(path, *folder == '/' ? "" : "/");
    text_add_bytes(path, folder, length);
    if (text_span(folder, "$") < length)
        event_blind(DUMP__CAUSE__UNKNOWN_PATH, path->bytes); /* $LIB or $PLATFORM */
}

static void note_candidate(Text *path, size_t folder_length, const char *name)
{
    text_cut(path, folder_length);
    text_add(path, "/");
    text_add(path, name);
    files_note(AT_FDCWD, path->bytes, DUMP__ACCESS__LOADER, NULL);
}

/* True once the library is found. */
static bool search(const char *folders, const char *origin, const char *name)
{
    static const char *const variants[] = {"glibc-hwcaps", "tls", "haswell", "x86_64"};
    for (size_t length = 0; folders && *folders; folders += length + (folders[length] != '\0')) {
        length = text_span(folders, ":;");
        TEXT(path);
        add_folder(&path, folders, length, origin);
        size_t folder_length = path.length;
        for (size_t i = 0; i < COUNT(variants); i++)
            note_candidate(&path, folder_length, variants[i]);
        note_candidate(&path, folder_length, name);
        if (!SYS(SYS_access, path.bytes, 0))
            return true;
    }
    return false;
}

/* An RPATH also serves the libraries that its object loads; any object before this one may be such. */
static bool search_rpaths(const struct link_map *first, const char *program_path, const struct link_map *map,
                          const char *name)
{
    for (const struct link_map *loader = map; loader; loader = loader->l_prev) {
        Object object = read_object(loader, loader == first ? program_path : loader->l_name);
        if (search(object.rpath, object.path, name) && loader == map)
            return true;
    }
    return false;
}

void library_search_note(const struct link_map *program, const char *program_path, const char *library_path)
{
    for (const struct link_map *map = program; map; map = map->l_next) {
        Object object = read_object(map, map == program ? program_path : map->l_name);
        for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag; entry++) {
            const char *name = entry->d_tag == DT_NEEDED ? object.strings + entry->d_un.d_val : "/";
            if (text_base_name(name) != name ||
                (!object.runpath && search_rpaths(program, program_path, map, name)))
                continue;
            if (!search(library_path, program_path, name))
                search(object.runpath, object.path, name);
        }
    }
}
