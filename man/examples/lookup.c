#include <stdio.h>
#include <stdlib.h>
#include <symres.h>

int main(int argc, char **argv) /* lookup BINARY ADDRESS */
{
    symres_module *module;
    symres_answer *answer;
    if (argc != 3 || symres_open(argv[1], NULL, &module) ||
        symres_lookup(module, strtoull(argv[2], NULL, 16), 0, &answer))
        return 1;
    for (const symres_frame *f = answer->frames; f != answer->frames + answer->frame_count; f++)
        printf("%s %s:%u\n", f->function ? f->function : "?", f->file ? f->file : "?", f->line);
    char message[512];
    for (uint32_t i = 0; i < answer->finding_count; i++)
        if (symres_finding_message(&answer->findings[i], message, sizeof message))
            puts(message);
    symres_answers_free(answer);
    symres_close(module);
}
