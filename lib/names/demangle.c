#include "names/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include "base/vector.h"
#include "names/names.h"

enum {
    /* The C++ demangler keeps about 72 bytes of tables on the stack for each character, and
     * recurses besides. Longer names than this get a stack of their own. */
    LONGEST_ON_CALLERS_STACK = 1000,
    SPARE_STACK = 1 << 20,
    STACK_PER_CHARACTER = 1024,
    SHORT_OUTPUT = 2048,
};

struct job {
    const char *mangled;
    int options;
    bool succeeded, out_of_memory;
    size_t length; /* of the output, which moves to `longer` once `shorter` is full */
    VECTOR(char) longer;
    jmp_buf escape;
    char shorter[SHORT_OUTPUT];
};

static _Thread_local struct job *job_on_own_stack;

/* A short name can expand to gigabytes. The callback demanglers hold no heap memory while they
 * print, so jumping out of them is safe. */
static void append(const char *text, size_t length, void *context)
{
    struct job *job = context;
    if (job->length + length <= SHORT_OUTPUT) {
        memcpy(job->shorter + job->length, text, length);
    } else {
        job->out_of_memory =
            (!job->longer.count && !VECTOR_APPEND(&job->longer, job->shorter, job->length)) ||
            !VECTOR_APPEND(&job->longer, text, length);
        if (job->out_of_memory || job->longer.count > LONGEST_DEMANGLED)
            longjmp(job->escape, 1);
    }
    job->length += length;
}

/* Rust's older scheme is C++'s, ending in a hash: 17h, sixteen digits and E. */
static bool may_be_rust(const char *mangled)
{
    size_t length = strlen(mangled);
    return mangled[1] == 'R' || (length > 20 && memcmp(mangled + length - 20, "17h", 3) == 0);
}

static void run(struct job *job)
{
    if (setjmp(job->escape) != 0)
        return;
    /* The Rust demangler keeps no tables, so its own limit on recursion can stay. */
    if (may_be_rust(job->mangled))
        job->succeeded = rust_demangle_callback(job->mangled, DMGL_PARAMS, append, job);
    if (!job->succeeded) {
        job->length = job->longer.count = 0;
        job->succeeded = cplus_demangle_v3_callback(job->mangled, job->options, append, job);
    }
}

static void run_pending_job(void)
{
    run(job_on_own_stack);
}

static void run_on_own_stack(struct job *job, size_t size)
{
    ucontext_t caller;
    ucontext_t callee;
    void *stack = getcontext(&callee) == 0 ? pages_reserve(size, false) : NULL;
    job->out_of_memory = !stack;
    if (!stack)
        return;
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    callee.uc_link = &caller;
    makecontext(&callee, run_pending_job, 0);
    job_on_own_stack = job;
    swapcontext(&caller, &callee);
    job_on_own_stack = NULL;
    pages_release(stack, size);
}

symres_error *demangle(const char *mangled, size_t length, struct arena *arena,
                       const char **readable)
{
    struct job job;
    memset(&job, 0, offsetof(struct job, escape));
    job.mangled = mangled;
    job.options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (length <= LONGEST_ON_CALLERS_STACK)
        run(&job);
    else
        run_on_own_stack(&job, SPARE_STACK + length * STACK_PER_CHARACTER);
    if (job.succeeded)
        *readable =
            arena_string(arena, job.longer.count ? job.longer.items : job.shorter, job.length);
    vector_free(&job.longer);
    TRY_ALLOC(*readable && !job.out_of_memory);
    return NULL;
}
