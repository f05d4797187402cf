/*
 * Line numbers that only a failure report reads. One blank line moves every assertion below it, so a
 * function has a second hash without them, for traces that never entered a reporting function.
 */
#ifndef CORE_IMAGE_LINES_H
#define CORE_IMAGE_LINES_H

#include "core/image/image.h"

bool lines_is_reporter(const Atom *atom);

#endif
