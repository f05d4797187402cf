#include "recorder/planner/plan.h"

#include "core/image/globals.h"
#include "recorder/planner/hooks.h"
#include "recorder/planner/marks.h"

static uint64_t checksum(const void *plan, size_t size)
{
    return XXH64((const char *)plan + sizeof(uint64_t), size - sizeof(uint64_t), 0);
}

bool plan_is_sound(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    const void *plan = size >= sizeof(PlanHeader) ? g_mapped_file_get_contents(file) : NULL;
    return plan && ((const PlanHeader *)plan)->checksum == checksum(plan, size);
}

static uint32_t append(GByteArray *plan, const void *bytes, size_t size)
{
    static const uint8_t zeros[8];
    g_byte_array_append(plan, zeros, (8 - plan->len % 8) % 8);
    uint32_t offset = plan->len;
    if (size)
        g_byte_array_append(plan, bytes, (guint)size);
    return offset;
}

static PlanPart append_part(GByteArray *plan, const Stubs *stubs)
{
    PlanPart part = {
        .patch_count = stubs->patches->len, .fixup_count = stubs->fixups->len, .code_size = stubs->code->len};
    part.patches = append(plan, stubs->patches->data, part.patch_count * sizeof(PlanPatch));
    part.fixups = append(plan, stubs->fixups->data, part.fixup_count * sizeof(uint32_t));
    part.code = append(plan, stubs->code->data, part.code_size);
    return part;
}

/* False unless the code lies in a few segments that are executable, not writable, and end below 2 GB. */
static bool find_segments(const ElfFile *file, PlanHeader *header)
{
    int count = 0;
    EACH (const GElf_Phdr, segment, file->segments) {
        if (segment->p_type != PT_LOAD)
            continue;
        header->module_end =
            (uint32_t)MIN(MAX(header->module_end, segment->p_vaddr + segment->p_memsz), INT32_MAX / 2);
        if (!(segment->p_flags & PF_X))
            continue;
        if (count < TEXT_SEGMENT_LIMIT)
            header->texts[count] = (PlanRange){(uint32_t)segment->p_vaddr, (uint32_t)segment->p_memsz};
        bool can_patch = !(segment->p_flags & PF_W) && segment->p_vaddr + segment->p_memsz <= TEXT_LIMIT;
        count += can_patch ? 1 : TEXT_SEGMENT_LIMIT + 1;
    }
    return count <= TEXT_SEGMENT_LIMIT;
}

/* Most libraries make no system call of their own, which takes no decoding to see. */
static bool may_need_hooks(const ElfFile *file)
{
    EACH (const GElf_Phdr, segment, file->segments) {
        const uint8_t *code = file->bytes + segment->p_offset;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (memmem(code, segment->p_filesz, "\x0f\x05", 2) || memmem(code, segment->p_filesz, "\xcd\x80", 2)))
            return true;
    }
    return hooks_is_c_library(file) || marks_may_be_needed(file);
}

static void add_marks(GByteArray *plan, PlanHeader *header, const Image *image, const Settings *settings)
{
    g_auto(Stubs) marks;
    stubs_init(&marks, image);
    g_autoptr(GByteArray) recipes = g_byte_array_new();
    header->has_cases = marks_add(&marks, header->counter_count ? settings : NULL, recipes);
    header->marks = append_part(plan, &marks);
    header->recipes = append(plan, recipes->data, recipes->len);
}

static bool add_patches(GByteArray *plan, PlanHeader *header, const char *path, const Settings *settings,
                        GError **error)
{
    g_autoptr(Image) image = image_open(path, error);
    if (!image)
        return false;
    g_auto(Stubs) hooks;
    g_auto(Stubs) probes;
    stubs_init(&hooks, image);
    stubs_init(&probes, image);
    header->cause = hooks_add(&hooks);
    if (!find_segments(image->elf, header)) {
        header->cause = header->cause || hooks.patches->len ? DUMP__CAUSE__UNWRITABLE_CODE : DUMP__CAUSE__NONE;
        return true;
    }
    header->hooks = append_part(plan, &hooks);
    if (settings && !hooks_is_c_library(image->elf)) {
        stubs_add_probes(&probes);
        header->probes = append_part(plan, &probes);
        header->layout = image_layout(image);
        header->counter_count = image->code_count;
        g_autoptr(GArray) ranges = globals_find_ranges(image->elf, settings);
        header->ranges = append(plan, ranges->data, ranges->len * sizeof(PlanRange));
        header->range_count = ranges->len;
    }
    add_marks(plan, header, image, settings);
    return true;
}

GByteArray *plan_make(const char *path, const Settings *settings, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_open(path, error);
    if (!file)
        return NULL;
    PlanHeader header;
    memset(&header, 0, sizeof header);
    g_autoptr(GByteArray) plan = g_byte_array_new();
    append(plan, &header, sizeof header);
    /* A goroutine's stack has no room for the observer. */
    if (elf_file_section_named(file, ".go.buildinfo") || elf_file_section_named(file, ".note.go.buildid"))
        header.cause = DUMP__CAUSE__GO_PROGRAM;
    else if (!settings && !may_need_hooks(file))
        find_segments(file, &header);
    else if (!add_patches(plan, &header, path, settings, error))
        return NULL;
    memcpy(plan->data, &header, sizeof header);
    header.checksum = checksum(plan->data, plan->len);
    memcpy(plan->data, &header, sizeof header);
    return g_steal_pointer(&plan);
}
