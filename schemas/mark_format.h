/*
 * A mark tells the preload what the entry of one function means: a case begins, a suite ends, an assertion
 * has failed. It is all that the preload knows of test frameworks. core/framework/ has the marks of each.
 */
#ifndef SCHEMAS_MARK_FORMAT_H
#define SCHEMAS_MARK_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FROM_NOTHING,
    FROM_RDI, /* the six integer arguments */
    FROM_RSI,
    FROM_RDX,
    FROM_RCX,
    FROM_R8,
    FROM_R9,
    FROM_RESULT,
    FROM_MODULE,     /* the module's address; the planner adds that of an object to the first offset */
    FROM_PLAN,       /* the address of the plan's recipes */
    FROM_THREAD_NAME /* only for a name */
} OperandBase;

/* The base plus the first offset; then, `loads` times, the pointer that is stored there plus the next offset.
 */
typedef struct {
    uint8_t base, loads;
    uint32_t offsets[4];
} Operand;

/*
 * Holds if the bit of `values` for a number is set; 31 stands for all above. The number is the `size` bytes
 * at the operand or, with no size, the operand's own low half.
 */
typedef struct {
    Operand operand;
    uint8_t size;
    uint32_t values;
} Condition;

#define NOT_ZERO (~1U)

typedef enum {
    MARK_BOUNDARY,
    MARK_FAILURE,
    MARK_REPORT,    /* an assertion reports its line */
    MARK_GATE,      /* no boundary, but the place at which the named case can be skipped */
    MARK_CALLBACKS, /* `callbacks` are the arguments that hold a case's set-up, body and tear-down */
    MARK_TABLE      /* %rsi points to %rdx entries of `size` bytes, with the name first and `callbacks` at these
                       offsets */
} MarkAction;

typedef enum {
    SKIP_NEVER,
    SKIP_BY_JUMP,     /* to `function`, in place of this one */
    SKIP_BY_CALLBACK, /* the case's body calls `function` with a message, and does nothing else */
    SKIP_BY_RETURN,   /* at once, with what it returned when it passed */
    SKIP_BY_ZEROS,    /* returns a structure of `size` zeros */
    SKIP_BY_FLAG      /* sets the byte at `value` */
} MarkSkip;

typedef struct {
    uint8_t action, boundary, skip, framework;
    bool wraps;   /* the function's return is the end of what its entry began */
    bool is_last; /* of the marks of its function */
    char separator;
    uint8_t size, callbacks[3];
    Operand name[2]; /* C strings, joined by the separator */
    Operand value;
    Condition when;    /* without it, always */
    Condition fails;   /* at the end */
    uint32_t function; /* an address in the module */
    uint32_t counter;  /* of the probe whose place it takes, plus 1; or 0 */
} Mark;

#endif
