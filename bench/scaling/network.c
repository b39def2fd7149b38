// network NODES MICROSECONDS COMMAND...
//
// Makes a network namespace for each node, with the addresses 10.77.0.1 and up, and delays every
// packet between two of them. The command runs on the first, and finds node N's namespace at
// $NETWORK_NODES/N, counting from 100. It needs root and /dev/net/tun, but not the kernel's netem.
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../support.h"

enum { MOST_NODES = 64, FIRST_DESCRIPTOR = 100, PACKET_BYTES = 65000, QUEUED_PACKETS = 10000 };
enum { SUBNET = 10 << 24 | 77 << 16, DESTINATION_BYTE = 19, NANOSECONDS = 1000000000 };

typedef struct packet {
    struct packet *next;
    int64_t due_ns;
    ssize_t size;
    unsigned char bytes[PACKET_BYTES];
} packet;

// Every packet waits equally long, so the oldest is always the next.
static packet *oldest, *newest, *spare;

static int checked(int result, const char *action) {
    if (result < 0)
        die_of_errno(action, "a node's network (this needs root and /dev/net/tun)");
    return result;
}

static int64_t now_ns(void) {
    struct timespec now;
    checked(clock_gettime(CLOCK_MONOTONIC, &now), "time");
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

static void set_address(int control, struct ifreq request, unsigned long which, uint32_t address) {
    struct sockaddr_in value = {AF_INET, .sin_addr = {htonl(address)}};
    memcpy(&request.ifr_addr, &value, sizeof value);
    checked(ioctl(control, which, &request), "address");
}

// Leaves this process in the node's namespace, and returns the end of its cable.
static int make_node(int node) {
    checked(unshare(CLONE_NEWNET), "make");
    int space = checked(open("/proc/self/ns/net", O_RDONLY), "open");
    checked(dup3(space, FIRST_DESCRIPTOR + node, O_CLOEXEC), "keep");
    int cable = checked(open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC), "open");
    int control = checked(socket(AF_INET, SOCK_DGRAM, 0), "open");
    struct ifreq request = {.ifr_name = "link0", .ifr_flags = IFF_TUN | IFF_NO_PI};
    checked(ioctl(cable, TUNSETIFF, &request), "connect");
    set_address(control, request, SIOCSIFADDR, SUBNET + 1 + (uint32_t)node);
    set_address(control, request, SIOCSIFNETMASK, 0xffffff00);
    request.ifr_mtu = PACKET_BYTES;
    checked(ioctl(control, SIOCSIFMTU, &request), "size");
    request.ifr_qlen = QUEUED_PACKETS;
    checked(ioctl(control, SIOCSIFTXQLEN, &request), "size");
    request.ifr_flags = IFF_UP;
    checked(ioctl(control, SIOCSIFFLAGS, &request), "start");
    strcpy(request.ifr_name, "lo");
    checked(ioctl(control, SIOCSIFFLAGS, &request), "start");
    close(control);
    close(space);
    return cable;
}

static void take_packets(int cable, int64_t delay_ns) {
    for (int count = 0; count < 16; count++) {
        if (!spare && !(spare = calloc(1, sizeof *spare)))
            die("out of memory");
        packet *next = spare;
        if ((next->size = read(cable, next->bytes, sizeof next->bytes)) < 0 && errno == EAGAIN)
            return;
        checked((int)next->size, "read");
        spare = next->next;
        next->next = NULL;
        next->due_ns = now_ns() + delay_ns;
        *(oldest ? &newest->next : &oldest) = next;
        newest = next;
    }
}

// What is not IPv4 for one of the nodes is dropped.
static void give_packets(const struct pollfd *cables, int nodes) {
    for (int64_t now = now_ns(); oldest && oldest->due_ns <= now;) {
        packet *due = oldest;
        int node = due->bytes[DESTINATION_BYTE] - 1;
        if (due->bytes[0] >> 4 == 4 && node >= 0 && node < nodes)
            checked((int)write(cables[node].fd, due->bytes, (size_t)due->size), "write");
        oldest = due->next;
        due->next = spare;
        spare = due;
    }
}

static pid_t start(char **command) {
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/fd", getpid());
    checked(setenv("NETWORK_NODES", folder, 1), "name");
    pid_t child = checked(fork(), "use");
    if (child)
        return child;
    execvp(command[0], command);
    die_of_errno("start", command[0]);
}

int main(int argc, char **argv) {
    if (argc < 4)
        die("usage: network NODES MICROSECONDS COMMAND...");
    const int nodes = (int)parse_number("NODES", argv[1], 1, MOST_NODES);
    const int64_t delay_ns = (int64_t)parse_number("MICROSECONDS", argv[2], 0, 999999) * 1000;
    struct pollfd watched[MOST_NODES + 1];
    for (int node = nodes; node--;)
        watched[node] = (struct pollfd){make_node(node), POLLIN, 0};
    const pid_t child = start(argv + 3);
    watched[nodes] =
        (struct pollfd){checked((int)syscall(SYS_pidfd_open, child, 0), "watch"), POLLIN, 0};
    while (!watched[nodes].revents) {
        int64_t wait_ns = oldest ? oldest->due_ns - now_ns() : NANOSECONDS - 1;
        checked(ppoll(watched, (nfds_t)nodes + 1, &(struct timespec){0, wait_ns > 0 ? wait_ns : 0},
                      NULL),
                "wait for");
        for (int node = 0; node < nodes; node++)
            if (watched[node].revents)
                take_packets(watched[node].fd, delay_ns);
        give_packets(watched, nodes);
    }
    int status;
    checked(waitpid(child, &status, 0), "wait for");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
