#include "input/contexts.h"

#include "output/words.h"

void contexts_init(struct contexts *contexts, const struct list_settings *settings)
{
    *contexts = (struct contexts){.settings = settings, .options = *settings->options};
    contexts->options.debug_file = NULL;
    /* The answers keep every module open in any case. */
    contexts->options.most_modules = contexts->options.most_bytes = SIZE_MAX;
    check(symres_space_create(&contexts->options, &contexts->root));
    if (settings->jit_map)
        check(symres_space_read_jit_map(contexts->root, settings->jit_map));
}

void contexts_deinit(struct contexts *contexts)
{
    for (size_t i = 0; i < contexts->all.count; i++)
        symres_space_destroy(contexts->all.at[i].space);
    symres_space_destroy(contexts->root);
    free(contexts->all.at);
    free(contexts->processes.at);
    catalog_deinit(&contexts->numbers);
    catalog_deinit(&contexts->strings);
    catalog_deinit(&contexts->threads);
}

const char *contexts_keep(struct contexts *contexts, struct word word)
{
    return word.size ? catalog_enter(&contexts->strings, word.at, word.size)->bytes : NULL;
}

const char *contexts_keep_module(struct contexts *contexts, struct word path)
{
    if (path.size == 0)
        return NULL;
    struct catalog_item *item = catalog_enter(&contexts->strings, path.at, path.size);
    item->value = 1;
    return item->bytes;
}

uint32_t contexts_add(struct contexts *contexts, struct context_key key, symres_space *model)
{
    struct context context = {.key = key};
    check(symres_space_clone(model, true, &context.space));
    ARRAY_ADD(contexts->all, context);
    return (uint32_t)contexts->all.count - 1;
}

uint32_t contexts_find(struct contexts *contexts, struct context_key key)
{
    struct catalog_item *item = catalog_enter(&contexts->numbers, &key, sizeof key);
    if (item->value == 0)
        item->value = contexts_add(contexts, key, contexts->root) + 1;
    return (uint32_t)item->value - 1;
}

/* The kernel calls foo-bar.ko "foo_bar". */
static bool is_kernel_module(const symres_module *binary, struct word name)
{
    const char *file = base_name(symres_get_info(binary)->path);
    for (size_t i = 0; i < name.size; i++)
        if (file[i] != name.at[i] && !(file[i] == '-' && name.at[i] == '_'))
            return false;
    return file[name.size] == '.';
}

/* Turns symbol + offset into a link-time address, or else says why not. */
static void resolve_symbol(struct contexts *contexts, struct record *record, struct output *why)
{
    symres_module *binary = contexts->settings->binary;
    const char *name = contexts_keep(contexts, record->symbol);
    if (!binary)
        fail("the list names the symbol %s; give the binary that has it", name);
    if (record->module.size && !is_kernel_module(binary, record->module)) {
        int size = (int)record->module.size;
        print(why, "in the kernel module %.*s; explain against %.*s.ko", size, record->module.at,
              size, record->module.at);
        return;
    }
    symres_symbol symbol = {0};
    uint64_t end;
    symres_error *error =
        name[0] == '.' ? symres_find_section(binary, name, &symbol.address, &end)
                       : symres_find_sized_symbol(binary, name, record->symbol_size, &symbol);
    if (error && symres_error_get_code(error) != SYMRES_ERROR_NOT_FOUND &&
        symres_error_get_code(error) != SYMRES_ERROR_ARGUMENT)
        check(error);
    if (error)
        put(why, symres_error_message(error));
    symres_error_free(error);
    record->address = symbol.address + record->symbol_offset;
}

static uint32_t route_symbol(struct contexts *contexts, struct record *record)
{
    struct output text = {0};
    struct context_key key = {.kind = CONTEXT_LINK};
    resolve_symbol(contexts, record, &text);
    if (text.used) {
        key = (struct context_key){
            CONTEXT_UNRESOLVED,
            .module = contexts_keep(contexts, (struct word){text.bytes, text.used})};
        text.used = 0;
        put_bytes(&text, record->symbol.at, record->symbol.size);
        put(&text, "+");
        put_hex(&text, record->symbol_offset, 0);
        record->symbol =
            (struct word){contexts_keep(contexts, (struct word){text.bytes, text.used}), text.used};
        record->address = (uintptr_t)record->symbol.at; /* merely tells it from others */
    } else {
        record->symbol = (struct word){0};
    }
    free(text.bytes);
    return contexts_find(contexts, key);
}

static void overrule(const struct list_settings *settings, struct record *record)
{
    if (settings->returns == RETURNS_ALL)
        record->role = SYMRES_ROLE_RETURN;
    else if (settings->returns == RETURNS_NONE && record->role != SYMRES_ROLE_INSTRUCTION)
        record->role = SYMRES_ROLE_ANY_BYTE;
    if (settings->basis && record->basis != BASIS_SYMBOL)
        record->basis = settings->basis;
}

static struct context_key choose_key(struct contexts *contexts, const struct record *record)
{
    const struct list_settings *settings = contexts->settings;
    bool runtime = record->basis == BASIS_UNKNOWN || record->basis == BASIS_RUNTIME;
    /* Without kallsyms, a kernel given as the binary is placed like any other. */
    bool binary_is_kernel =
        settings->binary && symres_get_info(settings->binary)->end >> 63 && !settings->kallsyms;
    bool unnamed = record->module.size == 0 || word_is(record->module, "[unknown]");
    if (runtime && (settings->maps || settings->pid || (settings->has_base && unnamed)))
        return (struct context_key){.kind = CONTEXT_GIVEN};
    if (runtime && record->address >> 63 && !(binary_is_kernel && unnamed))
        return (struct context_key){.kind = CONTEXT_KERNEL};
    if (runtime && unnamed && (record->module.size || !settings->binary))
        return (struct context_key){.kind = CONTEXT_GIVEN};
    if (unnamed && record->shape == SHAPE_PERF_CHAIN && !runtime && !settings->basis)
        return (struct context_key){.kind = CONTEXT_STRAY};
    return (struct context_key){runtime                       ? CONTEXT_INFERRED
                                : record->basis == BASIS_LINK ? CONTEXT_LINK
                                                              : CONTEXT_OFFSET,
                                contexts_keep_module(contexts, record->module),
                                contexts_keep(contexts, record->build_id),
                                runtime ? 0 : record->bias};
}

static uint32_t route_number(struct contexts *contexts, const struct record *record)
{
    uint32_t number;
    if (contexts->processes.count && processes_route(contexts, record, &number))
        return number;
    if (record->module.size || record->shape == SHAPE_PERF_CHAIN || record->bias)
        return contexts_find(contexts, choose_key(contexts, record));
    uint32_t *known = &contexts->plain[record->basis][record->address >> 63];
    if (*known == 0)
        *known = contexts_find(contexts, choose_key(contexts, record)) + 1;
    return *known - 1;
}

uint32_t contexts_route(struct contexts *contexts, struct record *record)
{
    overrule(contexts->settings, record);
    uint32_t number = record->basis == BASIS_SYMBOL ? route_symbol(contexts, record)
                                                    : route_number(contexts, record);
    struct context *context = &contexts->all.at[number];
    context->sampled = record->sampled && (context->sampled || !context->used);
    context->at_runtime |= record->basis == BASIS_RUNTIME;
    context->used = true;
    return number;
}
