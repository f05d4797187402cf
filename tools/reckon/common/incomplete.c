#include "tools/reckon/common/incomplete.h"

#include <stdio.h>

#include "core/verify/causes.h"

enum { EXAMPLES = 3 };

guint incomplete_print(const Store *store, bool with_cures)
{
    g_autoptr(GHashTable) by_cause = lists_new();
    EACH_POINTER (Test, test, store->tests)
        if (test->cause && !test->failed)
            g_ptr_array_add(lists_at(by_cause, cause_words(test->cause).name), test);

    guint total = 0;
    g_autoptr(GPtrArray) causes = table_sorted_keys(by_cause);
    EACH_POINTER (const char, cause, causes) {
        const GPtrArray *tests = lists_at(by_cause, cause);
        total += tests->len;
        printf("%s%u incomplete: %s\n", with_cures ? "" : "            ", tests->len, cause);
        if (!with_cures)
            continue;
        EACH_POINTER (const Test, test, tests)
            if (test_index < EXAMPLES)
                printf("    %s%s%s\n", test->name, *test->detail ? ": " : "", test->detail);
        printf("  %s\n", cause_words(((const Test *)tests->pdata[0])->cause).cure);
    }
    return total;
}
