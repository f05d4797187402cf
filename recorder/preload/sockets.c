#include "recorder/preload/sockets.h"

#include <netinet/in.h>
#include <sys/un.h>

#include "recorder/preload/files.h"
#include "recorder/preload/text.h"

typedef union {
    sa_family_t family;
    struct sockaddr_un local;
    struct sockaddr_in ip4;
    struct sockaddr_in6 ip6;
    char bytes[sizeof(struct sockaddr_un) + 1];
} Address;

static bool is_this_machine(const Address *address)
{
    static const uint8_t zeros[15];
    const uint8_t *ip =
        address->family == AF_INET ? (const uint8_t *)&address->ip4.sin_addr : address->ip6.sin6_addr.s6_addr;
    if (address->family == AF_INET6) {
        if (memcmp(ip, zeros, 10) != 0 || ip[10] != 0xff || ip[11] != 0xff)
            return !memcmp(ip, zeros, 15) && ip[15] <= 1;
        ip += 12;
    }
    return ip[0] == 127 || !memcmp(ip, zeros, 4);
}

static void note_local(Dump__Kind kind, const Address *address, socklen_t size)
{
    const char *path = address->local.sun_path;
    TEXT(name);
    if (*path) {
        bool serves = kind == DUMP__KIND__SERVE;
        files_note(AT_FDCWD, path, serves ? DUMP__ACCESS__CREATE | DUMP__ACCESS__NOFOLLOW : 0, NULL);
        /* With no socket there, the failed lookup is all that the program learns: glibc asks for nscd's. */
        if (!serves && SYS(SYS_access, path, 0))
            return;
        text_add_absolute(&name, AT_FDCWD, path);
    } else {
        text_add(&name, "abstract socket ");
        text_add_number(&name, XXH64(address, size, 0), 16);
    }
    files_note_name(kind, name.bytes);
}

static void note_address(Dump__Kind kind, const Address *address, socklen_t size)
{
    TEXT(name);
    if (address->family == AF_UNIX) {
        note_local(kind, address, size);
    } else if (address->family == AF_INET || address->family == AF_INET6) {
        text_add(&name,
                 is_this_machine(address) || kind == DUMP__KIND__SERVE ? "port " : "another host, port ");
        text_add_number(&name, __builtin_bswap16(address->ip4.sin_port), 10);
        if (address->ip4.sin_port)
            files_note_name(kind, name.bytes);
    } else if (address->family != AF_UNSPEC && address->family != AF_NETLINK && kind == DUMP__KIND__CONNECT) {
        text_add(&name, "address family ");
        text_add_number(&name, address->family, 10);
        files_note_name(kind, name.bytes);
    }
}

void sockets_note(Dump__Kind kind, const void *address, socklen_t size)
{
    Address copy = {.bytes = {0}};
    size = size < sizeof copy.local ? size : sizeof copy.local;
    if (!address || size <= sizeof copy.family || !system_can_read(address, size))
        return;
    memcpy(&copy, address, size);
    note_address(kind, &copy, size);
}

void sockets_note_own(int socket)
{
    Address own = {.bytes = {0}};
    socklen_t size = sizeof own.local;
    if (!SYS(SYS_getsockname, socket, &own, &size) && (own.family != AF_UNIX || !own.local.sun_path[0]) &&
        size > sizeof own.family)
        note_address(DUMP__KIND__SERVE, &own, size);
}

void sockets_note_messages(const struct mmsghdr *messages, size_t count)
{
    for (size_t i = 0; i < count && system_can_read(&messages[i], sizeof messages->msg_hdr); i++)
        sockets_note(DUMP__KIND__CONNECT, messages[i].msg_hdr.msg_name, messages[i].msg_hdr.msg_namelen);
}
