#include "record/system/peers.h"

#include "core/alloc.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *descriptor_link(uint32_t pid, int fd)
{
    AUTO(text_free)
    char *path = fd == AT_FDCWD ? text_format("/proc/%u/cwd", pid) : text_format("/proc/%u/fd/%d", pid, fd);
    char link[PATH_MAX];
    ssize_t size = readlink(path, link, sizeof link);
    return size > 0 ? text_format("%.*s", (int)size, link) : NULL;
}

// The link's own permissions say how the file was opened (proc_pid_fd(5)).
bool descriptor_writes(uint32_t pid, int fd)
{
    AUTO(text_free) char *path = text_format("/proc/%u/fd/%d", pid, fd);
    struct stat link;
    return lstat(path, &link) == 0 && link.st_mode & S_IWUSR;
}

static bool has_end(uint32_t pid, const char *pipe, bool writes, unsigned *looks_left)
{
    AUTO(text_free) char *path = text_format("/proc/%u/fd", pid);
    DIR *folder = opendir(path);
    bool has_it = false;
    for (const struct dirent *entry; folder && !has_it && *looks_left && (entry = readdir(folder));
         --*looks_left) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        AUTO(text_free) char *link = *entry->d_name == '.' ? NULL : descriptor_link(pid, fd);
        has_it = link && strcmp(link, pipe) == 0 && descriptor_writes(pid, fd) == writes;
    }
    if (folder)
        closedir(folder);
    return has_it;
}

uint32_t pipe_find_other_end(uint32_t pid, int fd, const id_list *pids)
{
    unsigned looks_left = 2048;
    AUTO(text_free) char *pipe = descriptor_link(pid, fd);
    bool writes = descriptor_writes(pid, fd);
    VEC_EACH (other, pids)
        if (pipe && looks_left && *other != pid && has_end(*other, pipe, !writes, &looks_left))
            return *other;
    return 0;
}

// An address is one or four words in hex, each as the host reads it (net/ipv4/tcp_ipv4.c, get_tcp4_sock).
static char *format_address(const char *hex, unsigned long port)
{
    uint32_t words[4] = {0};
    size_t count = strlen(hex) / 8;
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)strtoul(memcpy((char[9]){0}, hex + 8 * i, 8), NULL, 16);
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(count == 1 ? AF_INET : AF_INET6, words, text, sizeof text);
    return text_format(count == 1 ? "%s:%lu" : "[%s]:%lu", text, port);
}

char *socket_describe(uint32_t pid, uint64_t inode)
{
    static const char *const tables[] = {"net/tcp", "net/tcp6", "net/udp", "net/udp6"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        AUTO(buffer_free) struct buffer text = {0};
        char *rest = proc_read_whole(pid, 0, tables[i], &text) ? text.bytes : NULL;
        for (const char *line; (line = strsep(&rest, "\n"));) {
            char own_port[5], address[33], port[5], number[21];
            if (sscanf(line, "%*s %*[^:]:%4s %32[^:]:%4s %*s %*s %*s %*s %*s %*s %20s", own_port, address,
                       port, number) < 4 ||
                strtoull(number, NULL, 10) != inode)
                continue;
            return strtoul(port, NULL, 16) ? format_address(address, strtoul(port, NULL, 16))
                                           : text_format("port %lu", strtoul(own_port, NULL, 16));
        }
    }
    return NULL;
}
