/*
 * Under `reckon run`, a process that starts connects to the socket in the dumps' folder and sends a Question.
 * It gets an Answer, then its cases, then its texts. On any error or delay it runs as usual.
 */
#ifndef SCHEMAS_ANSWER_FORMAT_H
#define SCHEMAS_ANSWER_FORMAT_H

#include <stdint.h>

#define SOCKET_NAME "socket"
#define SKIP_MESSAGE "skipped by reckon: nothing that it depends on has changed"

enum { MUTATION_TRAP = 0xf4 /* hlt */, ANSWER_SECONDS = 30, QUESTION_PATH_SIZE = 4096 };

/* The numbers name its dump, which has its START event by then. */
typedef struct {
    uint64_t run, parent, self, pid;
    char path[QUESTION_PATH_SIZE]; /* empty, or the file that it was told to ask about; cut after its NUL */
} Question;

typedef enum {
    ANSWER_RUN,         /* and skip the cases that follow */
    ANSWER_RUN_QUIETLY, /* the same, and its descendants need not ask */
    ANSWER_EXIT,        /* print the text, and exit with `status` */
    ANSWER_RESTART,     /* exec itself again, with the texts as further arguments */
    ANSWER_ASK_AT_OPEN, /* run, and ask again before it first opens a file whose name is the text */
    ANSWER_OPEN,        /* open the file that the text names instead */
    ANSWER_MOVE_OUT     /* for `reckon census`: run quietly, with the folder that the text names in place of the
                           root */
} AnswerKind;

/* For `reckon mutate`: bytes of one module to change in memory. */
typedef struct {
    uint64_t identity;     /* file_identity(); 0 for no mutation */
    uint32_t addresses[2]; /* the second may be 0 */
    uint8_t flip;          /* the bits to flip; 0 puts a trap at the first address */
    uint8_t entry_bytes[5];
    uint32_t entry;   /* of a flipped function, which gets those bytes back in place of its probe; or 0 */
    uint16_t seconds; /* after which the process is ended */
} Mutation;

typedef struct {
    uint32_t kind, status;
    Mutation mutation;
    uint32_t case_count, text_size; /* each text ends in a NUL */
} Answer;

/* They come sorted by `name`. */
typedef struct {
    uint64_t name; /* its XXH64 */
    int64_t result;
} SkippedCase;

#endif
