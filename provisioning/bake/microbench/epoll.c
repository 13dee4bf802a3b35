/* epoll: one turn of an event loop. Signal one of many descriptors, wait for it, and drain it. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "micro.h"

#define WATCHED 64

static int poller, watched[WATCHED];

static void prepare(void)
{
    poller = epoll_create1(0);
    require(poller >= 0, "epoll_create1");
    for (size_t i = 0; i < WATCHED; i++) {
        watched[i] = eventfd(0, EFD_NONBLOCK);
        require(watched[i] >= 0, "eventfd");
        struct epoll_event interest = {.events = EPOLLIN, .data.fd = watched[i]};
        require(epoll_ctl(poller, EPOLL_CTL_ADD, watched[i], &interest) == 0, "epoll_ctl");
    }
}

static void run(uint64_t count)
{
    struct epoll_event events[WATCHED];
    eventfd_t value;

    while (count--) {
        int signalled = watched[count % WATCHED];
        require(eventfd_write(signalled, 1) == 0, "write");
        int ready = epoll_wait(poller, events, WATCHED, 0);
        require(ready >= 0, "epoll_wait");
        if (ready != 1 || events[0].data.fd != signalled)
            fail("epoll did not report just the descriptor that was signalled");
        require(eventfd_read(signalled, &value) == 0, "read");
    }
}

const struct benchmark epoll_benchmark = {.name = "epoll", .prepare = prepare, .run = run};
