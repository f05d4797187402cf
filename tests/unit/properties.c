/* Seeded properties of the parts that are pure. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <unistd.h>

#include "analyzer/resolve.h"
#include "core/image/x86/decode.h"
#include "core/runner/make.h"
#include "core/runner/shell.h"
#include "core/store/fact_list.h"
#include "schemas/dump_format.h"

static void a_list_of_facts_survives_packing(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Facts *facts = facts_new();
    for (uint64_t i = 1; i <= 1000; i++)
        facts_get(facts, FACT_CONTENT, "file", "", (Digest){i, 0});
    for (int round = 0; round < 200; round++) {
        g_autoptr(GPtrArray) list = g_ptr_array_new();
        for (int id = 1, left = g_rand_int_range(random, 0, 300); left--;) {
            id = id < 1000 && g_rand_boolean(random) ? id + 1 : g_rand_int_range(random, 1, 1001);
            g_ptr_array_add(list, (gpointer)facts_by_id(facts, (uint64_t)id));
        }
        g_autoptr(GBytes) packed = fact_list_pack(list);
        g_autoptr(GPtrArray) unpacked = fact_list_unpack(facts, packed);
        assert_int_equal(fact_list_count(facts, packed), unpacked->len);
        assert_int_equal(unpacked->len, list->len);
        assert_memory_equal(unpacked->pdata, list->pdata, list->len * sizeof(gpointer));
    }
    g_autoptr(GBytes) beyond = g_bytes_new_static("\xd0\x0f\x01", 3); /* ids 1000 and 1001 */
    assert_int_equal(fact_list_count(facts, beyond), -1);
    facts_free(facts);
}

static void an_instruction_needs_all_of_its_bytes_and_no_more(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int decoded = 0;
    for (int round = 0; round < 200000; round++) {
        uint8_t code[40];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = (uint8_t)g_rand_int(random);
        X86Instruction whole;
        X86Instruction exact;
        if (!x86_decode(code, sizeof code, &whole))
            continue;
        decoded++;
        assert_true(x86_decode(code, whole.length, &exact));
        assert_memory_equal(&whole, &exact, sizeof whole);
        assert_false(x86_decode(code, whole.length - 1U, &exact));
    }
    assert_in_range(decoded, 150000, 200000);
}

static void paths_resolve_as_the_kernel_resolves_them(void **state)
{
    (void)state;
    static const char *const steps[] = {"a", "b", "up", "deep", "absolute", "..", ".", ""};
    g_autofree char *top = g_dir_make_tmp(NULL, NULL);
    const char *const make[] = {
        "sh", "-c", "mkdir -p a/b && ln -s .. a/up && ln -s a/b deep && ln -s \"$PWD/a\" a/b/absolute", NULL};
    g_bytes_unref(command_output(top, make, NULL));
    g_autoptr(Project) project = project_open(top, NULL, NULL, NULL);
    g_autoptr(World) world = world_new(project);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int compared = 0;
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) path = g_string_new(top);
        for (int left = g_rand_int_range(random, 1, 7); left--;)
            g_string_append_printf(path, "/%s", steps[g_rand_int_range(random, 0, G_N_ELEMENTS(steps))]);
        g_autofree char *real = realpath(path->str, NULL);
        g_autofree char *ours = resolve_path(&(Resolver){.world = world}, path->str, true);
        if (real && ++compared)
            assert_string_equal(ours, real);
    }
    assert_in_range(compared, 500, 5000);
    g_bytes_unref(command_output("/", (const char *const[]){"rm", "-r", top, NULL}, NULL));
}

static void secrets_are_known_by_their_names(void **state)
{
    (void)state;
    g_auto(GStrv) secret =
        g_strsplit("GITHUB_TOKEN api_key AWS_SECRET_ID PGPASSWORD DB_PASS APIKEY SSH_KEYS NPM_AUTH", " ", -1);
    g_auto(GStrv) plain = g_strsplit("PATH KEYBOARD TOKENIZER AUTHOR PASSIVE LANG", " ", -1);
    for (char **name = secret; *name; name++)
        assert_int_equal(variable_hash(*name, strlen(*name), "some value", "/"), VARIABLE_SECRET);
    for (char **name = plain; *name; name++)
        assert_int_not_equal(variable_hash(*name, strlen(*name), "some value", "/"), VARIABLE_SECRET);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void runners_arguments_are_understood(void **state)
{
    (void)state;
    assert_true(make_keeps_going(WORDS("make", "-sk", "test")));
    assert_true(make_keeps_going(WORDS("make", "test", "--keep-going")));
    assert_false(make_keeps_going(WORDS("make", "-Ckit", "--no-builtin-rules", "check")));
    assert_string_equal(shell_commands(WORDS("bash", "-e", "-o", "pipefail", "-c", "a | b")), "a | b");
    assert_null(shell_commands(WORDS("sh", "run.sh", "-c", "x")));
    assert_true(shell_may_stop_early(WORDS("sh", "-c", "./a && ./b"), "a"));
    assert_false(shell_may_stop_early(WORDS("sh", "-c", "cd out && ./b"), "b"));
    assert_true(shell_may_stop_early(WORDS("sh", "-ec", "./a; ./b"), "a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_of_facts_survives_packing),
        cmocka_unit_test(an_instruction_needs_all_of_its_bytes_and_no_more),
        cmocka_unit_test(paths_resolve_as_the_kernel_resolves_them),
        cmocka_unit_test(secrets_are_known_by_their_names),
        cmocka_unit_test(runners_arguments_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
