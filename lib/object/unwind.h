/* The bounds of functions as unwind data gives them, which survive stripping. */
#ifndef SYMRES_OBJECT_UNWIND_H
#define SYMRES_OBJECT_UNWIND_H

#include "object/object.h"

/* Gives the ranges of .eh_frame or .pdata, sorted and disjoint. Damage ends the list early. */
MUST_CHECK symres_error *unwind_read(const struct object *object, range_vector *ranges);

#endif
