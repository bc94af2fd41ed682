#include "debugfile/search.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "debugfile/debuginfod.h"

void search_deinit(struct search *search)
{
    object_close(&search->found);
    object_close(&search->symbols_only);
    vector_free(&search->paths);
}

const char *search_root(const struct search *search)
{
    const char *root = search->companions->options->sysroot;
    return root ? root : "";
}

symres_error *search_compare_ids(const struct search *search, const char *expected,
                                 const char *found, symres_candidate *candidate)
{
    candidate->build_id = strcmp(expected, found) == 0 ? SYMRES_MATCH_EQUAL : SYMRES_MATCH_DIFFERS;
    candidate->expected = expected;
    TRY_ALLOC(candidate->found = arena_strdup(search->companions->arena, found));
    return NULL;
}

static symres_error *record(struct search *search, struct attempt attempt)
{
    symres_verdict verdict = attempt.candidate.verdict;
    if (!search->refused.path && verdict >= SYMRES_VERDICT_UNREADABLE)
        search->refused = attempt.candidate;
    HOLD(&search->companions->lock);
    TRY_ALLOC(VECTOR_PUSH(&search->companions->attempts, attempt) &&
              VECTOR_PUSH(&search->paths, attempt.candidate.path));
    return NULL;
}

/* Turns an error in opening or checking a candidate into its verdict. */
static symres_error *judge_failure(struct search *search, symres_error *error,
                                   symres_candidate *candidate)
{
    if (!error || error_is_transient(error))
        return error;
    bool absent = error->system_code == ENOENT || error->system_code == ENOTDIR ||
                  error->system_code == ENAMETOOLONG;
    const char *reason = error->message;
    if (starts_with(reason, candidate->path) && starts_with(reason + strlen(candidate->path), ": "))
        reason += strlen(candidate->path) + 2;
    candidate->verdict = absent ? SYMRES_VERDICT_NOT_FOUND : SYMRES_VERDICT_UNREADABLE;
    candidate->detail = absent ? NULL : arena_strdup(search->companions->arena, reason);
    symres_error_free(error);
    TRY_ALLOC(absent || candidate->detail);
    return NULL;
}

static symres_error *try_path(struct search *search, const char *path)
{
    if (search->found)
        return NULL;
    for (size_t i = 0; i < search->paths.count; i++)
        if (strcmp(search->paths.items[i], path) == 0)
            return NULL;
    struct attempt attempt = {.candidate = {.kind = search->kind}};
    symres_candidate *candidate = &attempt.candidate;
    TRY_ALLOC(candidate->path = arena_strdup(search->companions->arena, path));

    CLEANUP(object_close) struct object *object = NULL;
    symres_error *error = object_open_path(path, &object);
    attempt.stamp = error ? file_stamp_at(path) : object->file->stamp;
    if (!error)
        error = search->check(search, object, candidate);
    TRY(judge_failure(search, error, candidate));
    TRY(record(search, attempt));
    struct object **keeper = candidate->verdict == SYMRES_VERDICT_USED ? &search->found
                             : candidate->verdict == SYMRES_VERDICT_SYMBOLS_ONLY
                                 ? &search->symbols_only
                                 : NULL;
    if (keeper && !*keeper) {
        *keeper = object;
        object = NULL;
    }
    return NULL;
}

symres_error *search_try(struct search *search, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return length > 0 && length < PATH_MAX ? try_path(search, path) : NULL;
}

symres_error *search_beside(struct search *search, const char *beside, const char *name)
{
    return search_try(search, "%.*s%s", (int)(path_base(beside) - beside), beside, name);
}

symres_error *search_debug_directories(struct search *search, const char *path)
{
    path += strspn(path, "/");
    for (const char *const *directory = search->companions->options->debug_dirs; *directory;
         directory++)
        TRY(search_try(search, "%s/%s", *directory, path));
    TRY(search_try(search, "%s" SYSTEM_DEBUG_DIRECTORY "/%s", search_root(search), path));
    return search_try(search, SYSTEM_DEBUG_DIRECTORY "/%s", path);
}

symres_error *search_build_id(struct search *search, const char *build_id)
{
    char path[160];
    if (!build_id || snprintf(path, sizeof path, ".build-id/%.2s/%s.debug", build_id,
                              build_id + 2) >= (int)sizeof path)
        return NULL;
    return search_debug_directories(search, path);
}

symres_error *search_debuginfod(struct search *search, const char *build_id)
{
    if (search->found || !build_id || !search->companions->options->debuginfod)
        return NULL;
    CLEANUP(free_pointer) char *path = NULL;
    symres_error *error = debuginfod_fetch(build_id, search->companions->options, &path);
    if (!error)
        return try_path(search, path);
    struct attempt attempt = {.candidate = {.kind = search->kind, .path = "debuginfod"}};
    TRY(judge_failure(search, error, &attempt.candidate));
    attempt.candidate.verdict = SYMRES_VERDICT_NOT_FOUND;
    return record(search, attempt);
}

symres_error *search_absence(const struct search *search, const char *wanted,
                             const symres_finding **out)
{
    struct arena *arena = search->companions->arena;
    const symres_candidate *refused = &search->refused;
    symres_finding finding = {
        .code = SYMRES_DEBUG_INCOMPLETE,
        .cause = refused->path ? SYMRES_CAUSE_STALE : SYMRES_CAUSE_MISSING,
        .name = search->kind == SYMRES_COMPANION_SUPPLEMENT ? "dwz" : "split DWARF",
        .path = refused->path ? refused->path : arena_strdup(arena, wanted),
        .expected = refused->expected,
        .found = refused->found,
        .detail = refused->detail,
    };
    TRY_ALLOC(finding.path && (*out = arena_copy(arena, &finding, sizeof finding)));
    return NULL;
}
