#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "module/module.h"

enum { ASKED = 96 };

jmp_buf on_failure;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for what --wrap replaces
_Noreturn void __wrap_fail(const char *format, ...)
{
    (void)format;
    longjmp(on_failure, 1);
}

void __wrap_note(const char *format, ...)
{
    (void)format;
}
// NOLINTEND(bugprone-reserved-identifier)

static void ignore_instruction(void *context, const symres_instruction *instruction)
{
    (void)context, (void)instruction;
}

static void read_answers(symres_module *module, const uint64_t *addresses, size_t count)
{
    symres_answer *answers = NULL;
    symres_profile *profile;
    const symres_summary *summary;
    if (symres_profile_create(0, &profile))
        abort();
    symres_error_free(symres_lookup_batch(module, addresses, count, 0, &answers));
    for (size_t i = 0; answers && i < count; i++)
        symres_error_free(symres_profile_add(profile, &answers[i], 1));
    symres_error_free(symres_profile_summary(profile, &summary));
    symres_profile_destroy(profile);
    symres_answers_free(answers);
}

void exercise_module(symres_module *module, bool audit)
{
    uint64_t addresses[ASKED] = {0};
    size_t count = 1;
    for (size_t i = 0; i < module->binary->placed_count; i++) {
        struct placed_section placed = module->binary->placed[i];
        uint64_t size = placed.range.end - placed.range.start;
        uint64_t steps = !placed.section->code                        ? 1
                         : strcmp(placed.section->name, ".text") == 0 ? 48
                                                                      : 3;
        for (uint64_t step = 0; step < steps && count < ASKED; step++)
            addresses[count++] = placed.range.start + size / steps * step;
    }
    symres_answer *answer = NULL;
    symres_error_free(symres_lookup(module, addresses[count / 2], SYMRES_RETURN_ADDRESS, &answer));
    symres_answers_free(answer);
    read_answers(module, addresses, count);
    if (!audit)
        return;
    const symres_audit *result;
    symres_symbol symbol;
    symres_error_free(symres_audit_module(module, 0, &result));
    symres_error_free(symres_find_symbol(module, "main", &symbol));
    symres_error_free(symres_disassemble(module, addresses[count / 2], addresses[count / 2] + 32,
                                         ignore_instruction, NULL));
}

void exercise_bytes(const uint8_t *bytes, size_t size, bool audit)
{
    symres_module *module = NULL;
    symres_error_free(symres_open_memory(bytes, size, "/nonexistent/input", NULL, &module));
    if (module)
        exercise_module(module, audit);
    symres_close(module);
}

void write_seed(const char *name, const void *lead, size_t lead_size, const void *bytes,
                size_t size)
{
    const char *folder = getenv("SYMRES_SEEDS");
    char path[512];
    if (!folder)
        return;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *seed = fopen(path, "wb");
    if (!seed || fwrite(lead, 1, lead_size, seed) != lead_size ||
        fwrite(bytes, 1, size, seed) != size || fclose(seed) != 0)
        abort();
}

void model_load(struct model *model, uint8_t number)
{
    struct object *object;
    if (model->bytes)
        return;
    if (object_open_path(model->path, &object))
        abort();
    model->size = (size_t)object->file->stamp.size;
    model->bytes = malloc(model->size);
    if (file_read(object->file, 0, model->size, model->bytes))
        abort();
    model->part = (struct range){UINT64_MAX, 0};
    for (size_t i = 0; i < object->section_count; i++) {
        const struct section *section = &object->sections[i];
        if (starts_with(section->name, model->prefix))
            model->part =
                (struct range){MINIMUM(model->part.start, section->file_offset),
                               MAXIMUM(model->part.end, section->file_offset + section->file_size)};
    }
    object_close(&object);
    char name[16];
    (void)snprintf(name, sizeof name, "model-%u", number);
    write_seed(name, &number, 1, model->bytes + model->part.start,
               (size_t)MINIMUM(model->part.end - model->part.start, 1 << 16));
}

void exercise_overlay(struct model *models, size_t count, const uint8_t *data, size_t size)
{
    for (size_t i = 0; i < count; i++)
        model_load(&models[i], (uint8_t)i);
    if (size == 0 || count == 0)
        return;
    const struct model *model = &models[data[0] % count];
    uint8_t *copy = memcpy(malloc(model->size), model->bytes, model->size);
    memcpy(copy + model->part.start, data + 1,
           (size_t)MINIMUM(size - 1, model->part.end - model->part.start));
    exercise_bytes(copy, model->size, true);
    free(copy);
}

const char *as_file(const uint8_t *bytes, size_t size)
{
    static int fd;
    static char path[32];
    if (!fd)
        fd = memfd_create("input", 0);
    if (ftruncate(fd, 0) != 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        abort();
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}
