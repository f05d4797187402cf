/* Notes the addresses that a process serves and those that it talks to. Pointers may be bad. */
#ifndef RECORDER_PRELOAD_SOCKETS_H
#define RECORDER_PRELOAD_SOCKETS_H

#include <sys/socket.h>

#include "recorder/preload/event.h"

/* `kind` is SERVE or CONNECT. */
void sockets_note(Dump__Kind kind, const void *address, socklen_t size);

/* Notes the port that the kernel chose for a socket. */
void sockets_note_own(int socket);

void sockets_note_messages(const struct mmsghdr *messages, size_t count);

#endif
