#include "debugfile/supplement.h"

#include <limits.h>
#include <stdlib.h>

#include "base/text.h"
#include "debugfile/search.h"

enum { LONGEST_LINK = 8192, LONGEST_ID = 64 };

struct link {
    const char *path, *id;
    bool is_supplement; /* the object is itself one, and the id is its own */
};

/* .debug_sup is in DWARF 5, section 7.3.6. GNU's older section is a path and then a build id. */
static symres_error *read_link(struct object *object, struct arena *arena, struct link *link)
{
    *link = (struct link){0};
    struct section *standard = object_contents(object, ".debug_sup");
    struct cursor bytes;
    TRY(error_if_transient(
        section_view(standard ? standard : object_contents(object, ".gnu_debugaltlink"), 0,
                     LONGEST_LINK, &bytes)));
    link->is_supplement = standard && cursor_skip(&bytes, 2) && cursor_u8(&bytes);
    const char *path = cursor_string(&bytes);
    struct cursor id = cursor_take(&bytes, standard ? cursor_uleb(&bytes) : cursor_left(&bytes));
    if (bytes.failed || cursor_left(&id) < 2 || cursor_left(&id) > LONGEST_ID)
        return NULL;
    link->path = path;
    TRY_ALLOC(link->id = arena_hex(arena, id.at, cursor_left(&id)));
    return NULL;
}

static symres_error *check(struct search *search, struct object *object,
                           symres_candidate *candidate)
{
    struct link own;
    TRY(read_link(object, search->companions->arena, &own));
    const char *id = own.is_supplement && own.id ? own.id : object->build_id;
    if (id)
        TRY(search_compare_ids(search, search->context, id, candidate));
    candidate->verdict = !id ? SYMRES_VERDICT_UNVERIFIABLE
                         : candidate->build_id == SYMRES_MATCH_EQUAL
                             ? SYMRES_VERDICT_USED
                             : SYMRES_VERDICT_BUILD_ID_DIFFERS;
    return NULL;
}

static symres_error *search_path(struct search *search, const char *path, const char *referrer)
{
    if (path[0] != '/')
        return search_beside(search, referrer, path);
    TRY(search_try(search, "%s%s", search_root(search), path));
    if (starts_with(path, SYSTEM_DEBUG_DIRECTORY "/"))
        TRY(search_debug_directories(search, path + strlen(SYSTEM_DEBUG_DIRECTORY)));
    /* A debug package that was unpacked somewhere else keeps its layout. */
    const char *tree = strstr(referrer, SYSTEM_DEBUG_DIRECTORY "/");
    return tree ? search_try(search, "%.*s%s", (int)(tree - referrer), referrer, path) : NULL;
}

symres_error *supplement_find(struct companions *companions, struct object *dwarf)
{
    struct link link;
    TRY(read_link(dwarf, companions->arena, &link));
    if (!link.id || link.is_supplement)
        return NULL;
    CLEANUP(search_deinit)
    struct search search = {companions, SYMRES_COMPANION_SUPPLEMENT, check, .context = link.id};
    char resolved[PATH_MAX];
    const char *referrer = realpath(dwarf->file->path, resolved) ? resolved : dwarf->file->path;
    TRY(search_path(&search, link.path, referrer));
    TRY(search_build_id(&search, link.id));
    TRY(search_beside(&search, referrer, path_base(link.path)));
    TRY(search_debug_directories(&search, path_base(link.path)));
    TRY(search_debuginfod(&search, link.id));
    if (!search.found)
        return search_absence(&search, search.paths.count ? search.paths.items[0] : link.path,
                              &companions->lost_supplement);
    companions->supplement = search.found;
    search.found = NULL;
    return NULL;
}
