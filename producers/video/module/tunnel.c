#include "producers/video/module/tunnel.h"

#include <libavutil/avstring.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "producers/video/module/tls.h"

#define RTSPS_PORT 322
#define NAP_MILLISECONDS 2 /* FFmpeg hides the connection's descriptor, so it is polled */
#define LARGEST_RECORD 16384

struct kn_tunnel {
    const kn_decoder_input *input;
    AVIOContext *remote;
    int listener;
    char *url;
    pthread_t thread;
    bool is_running;
    atomic_bool is_closing;
};

/* The thread never waits in FFmpeg, and the input's hook is not for it to call. */
static int is_interrupted(void *opaque) {
    const kn_tunnel *self = opaque;
    return !self->url && self->input->should_stop(self->input->context);
}

static bool is_ready(int descriptor, short event, int milliseconds) {
    return poll(&(struct pollfd){descriptor, event, 0}, 1, milliseconds) > 0;
}

static bool pass_out(kn_tunnel *self, int local) {
    uint8_t bytes[LARGEST_RECORD];
    ssize_t size = recv(local, bytes, sizeof bytes, 0);
    if (size <= 0)
        return false;
    avio_write(self->remote, bytes, (int)size);
    avio_flush(self->remote);
    return self->remote->error == 0;
}

static bool pass_in(const kn_tunnel *self, int local, const uint8_t *bytes, ssize_t size) {
    while (size > 0 && !self->is_closing) {
        if (!is_ready(local, POLLOUT, NAP_MILLISECONDS))
            continue;
        ssize_t sent = send(local, bytes, (size_t)size, MSG_DONTWAIT);
        if (sent < 0)
            return false;
        bytes += sent;
        size -= sent;
    }
    return size == 0;
}

/* Once it is closing, it still passes on the demuxer's TEARDOWN. */
static void relay(kn_tunnel *self, int local) {
    for (bool is_open = true; is_open;) {
        uint8_t bytes[LARGEST_RECORD];
        is_open = !self->is_closing;
        int size = avio_read_partial(self->remote, bytes, sizeof bytes);
        bool is_idle = size == AVERROR(EAGAIN);
        is_open &= is_idle || (size > 0 && pass_in(self, local, bytes, size));
        if (is_ready(local, POLLIN, is_idle ? NAP_MILLISECONDS : 0))
            is_open &= pass_out(self, local);
    }
}

static void *serve(void *argument) {
    kn_tunnel *self = argument;
    int local = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    shutdown(self->listener, SHUT_RDWR);
    if (local < 0)
        return NULL;
    setsockopt(local, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    relay(self, local);
    close(local);
    return NULL;
}

static int connect_remote(kn_tunnel *self) {
    char host[1024], url[sizeof host + 32];
    int port;
    av_url_split(NULL, 0, NULL, 0, host, sizeof host, &port, NULL, 0, self->input->address);
    snprintf(url, sizeof url, strchr(host, ':') ? "tls://[%s]:%d" : "tls://%s:%d", host,
             port < 0 ? RTSPS_PORT : port);
    AVDictionary *options = NULL;
    int code = kn_tls_set_options(self->input->settings, &options);
    if (code >= 0)
        code = avio_open2(&self->remote, url, AVIO_FLAG_READ_WRITE | AVIO_FLAG_NONBLOCK,
                          &(AVIOInterruptCB){is_interrupted, self}, &options);
    av_dict_free(&options);
    return code;
}

static int listen_locally(kn_tunnel *self) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof place;
    self->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->listener < 0 || bind(self->listener, (struct sockaddr *)&place, size) != 0 ||
        listen(self->listener, 1) != 0 ||
        getsockname(self->listener, (struct sockaddr *)&place, &size) != 0)
        return AVERROR(errno);
    char user[1024], path[4096];
    av_url_split(NULL, 0, user, sizeof user, NULL, 0, NULL, path, sizeof path,
                 self->input->address);
    self->url = av_asprintf("rtsp://%s%s127.0.0.1:%d%s", user, *user ? "@" : "",
                            ntohs(place.sin_port), path);
    return self->url ? 0 : AVERROR(ENOMEM);
}

/* Signals are for the program's own threads. */
static int start_thread(kn_tunnel *self) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&self->thread, NULL, serve, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->is_running = code == 0;
    return AVERROR(code);
}

int kn_tunnel_open(const kn_decoder_input *input, kn_tunnel **tunnel) {
    kn_tunnel *self = *tunnel = av_mallocz(sizeof *self);
    if (!self)
        return AVERROR(ENOMEM);
    self->input = input;
    self->listener = -1;
    int code = connect_remote(self);
    if (code >= 0)
        code = listen_locally(self);
    return code < 0 ? code : start_thread(self);
}

const char *kn_tunnel_url(const kn_tunnel *tunnel) {
    return tunnel->url;
}

void kn_tunnel_close(kn_tunnel *self) {
    if (!self)
        return;
    self->is_closing = true;
    if (self->is_running) {
        shutdown(self->listener, SHUT_RDWR); /* ends its accept */
        pthread_join(self->thread, NULL);
    }
    if (self->listener >= 0)
        close(self->listener);
    avio_closep(&self->remote);
    av_free(self->url);
    av_free(self);
}
