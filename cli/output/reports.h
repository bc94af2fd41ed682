/* The writers of explain's and annotate's output. */
#ifndef SYMRES_CLI_REPORTS_H
#define SYMRES_CLI_REPORTS_H

#include "input/list.h"
#include "output/output.h"

/* Nothing, unless the list does not fit its binary. */
void report_mismatch(struct output *out, const struct list *list);

void report_answers_text(struct output *out, const struct list *list);
void report_answers_json(struct output *out, const struct list *list);
void report_folded(struct output *out, const struct list *list);

void report_summary_text(struct output *out, const symres_summary *summary, size_t top);
void report_summary_json(struct output *out, const struct list *list,
                         const symres_summary *summary);
void report_diagnosis(struct output *out, const struct list *list, const symres_summary *summary);

#endif
