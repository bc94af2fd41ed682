/* Every reader of lists: those of the command, and the library's maps, kallsyms and JIT maps.
 * The files that a list names are not opened, since they could be any on this machine. */
#include "exercise.h"
#include "input/reader.h"

static void read_as_list(const struct list_settings *settings, const uint8_t *data, size_t size)
{
    static struct lines lines;
    static struct list list;
    lines_from_bytes(&lines, data, size);
    list_init(&list, settings, (enum keeping)(size % 4));
    if (setjmp(on_failure) == 0)
        read_list(&lines, &list);
    list_deinit(&list);
    lines_close(&lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const symres_options options = {sizeof options, .sysroot = "/nonexistent"};
    static struct list_settings settings = {.options = &options};
    if (!settings.binary &&
        symres_open("build/fixtures/kernel/widget-one.ko", NULL, &settings.binary))
        abort();
    read_as_list(&settings, data, size);

    const char *path = as_file(data, size);
    symres_space *space;
    if (symres_space_create(&options, &space))
        abort();
    symres_error_free(size % 3 == 0   ? symres_space_read_maps(space, path)
                      : size % 3 == 1 ? symres_space_read_jit_map(space, path)
                                      : symres_space_set_kernel(space, NULL, path, 0));
    static const uint64_t addresses[] = {0, 0x10010, 0x55d0c8d522a8, 0xffffffff81000110,
                                         UINT64_MAX};
    symres_answer *answers = NULL;
    symres_error_free(symres_space_lookup(space, addresses, LENGTH(addresses), 0, &answers));
    symres_answers_free(answers);
    symres_space_destroy(space);
    return 0;
}
