/* A V4L2 camera at /dev/video-fake, for preloading into the command. As uvcvideo does, it gives the
 * nearest to what is asked, and resets its rate when its format is set. It starts as MJPG, 400x240,
 * 15 a second. It shows the file named for its mode, and logs the modes in `modes.log`.
 * With UNPLUG set it is unplugged once, after three pictures, and comes back with its defaults. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

enum { BUFFERS = 32, BUFFER_BYTES = 1 << 20, CHOICES = 2 };

static const unsigned formats[CHOICES] = {V4L2_PIX_FMT_YUYV, V4L2_PIX_FMT_MJPEG};
static const struct v4l2_frmsize_discrete sizes[CHOICES] = {{640, 480}, {400, 240}};
static const unsigned rates[CHOICES] = {30, 15};

static int format = 1, size = 1, rate = 1;
static int memory = -1; /* each descriptor of the camera is a copy of this one */
static unsigned given, picture_bytes;

static void log_mode(const char *event) {
    FILE *log = fopen("modes.log", "ae");
    if (!log)
        abort();
    fprintf(log, "%s %.4s %ux%u %u\n", event, (const char *)&formats[format], sizes[size].width,
            sizes[size].height, rates[rate]);
    fclose(log);
}

__attribute__((destructor)) static void log_last_mode(void) {
    log_mode("left");
}

static void fill_buffers(void) {
    static char picture[BUFFER_BYTES];
    char name[32];
    snprintf(name, sizeof name, "%.4s-%u", (const char *)&formats[format], sizes[size].width);
    FILE *file = fopen(name, "rbe");
    if (!file)
        abort();
    picture_bytes = (unsigned)fread(picture, 1, sizeof picture, file);
    fclose(file);
    for (off_t i = 0; i < BUFFERS; i++)
        if (pwrite(memory, picture, picture_bytes, i * BUFFER_BYTES) < 0)
            abort();
}

static int get_format(struct v4l2_format *to) {
    to->fmt.pix = (struct v4l2_pix_format){
        .width = sizes[size].width, .height = sizes[size].height, .pixelformat = formats[format]};
    return 0;
}

static int get_rate(struct v4l2_streamparm *to) {
    to->parm.capture = (struct v4l2_captureparm){.capability = V4L2_CAP_TIMEPERFRAME,
                                                 .timeperframe = {1, rates[rate]}};
    return 0;
}

static int dequeue(struct v4l2_buffer *buffer) {
    if (++given == 4 && getenv("UNPLUG")) {
        format = size = rate = 0;
        return ENODEV;
    }
    usleep(5000);
    buffer->index = given % BUFFERS;
    buffer->bytesused = picture_bytes;
    buffer->timestamp.tv_sec = given;
    return 0;
}

static int list_choices(unsigned request, void *argument) {
    unsigned index = *(unsigned *)argument; /* each of the three starts with it */
    struct v4l2_frmsizeenum *offered_size = argument;
    struct v4l2_frmivalenum *offered_rate = argument;
    if (index >= CHOICES)
        return EINVAL;
    if (request == VIDIOC_ENUM_FMT) {
        ((struct v4l2_fmtdesc *)argument)->pixelformat = formats[index];
    } else if (request == VIDIOC_ENUM_FRAMESIZES) {
        offered_size->type = V4L2_FRMSIZE_TYPE_DISCRETE;
        offered_size->discrete = sizes[index];
    } else {
        offered_rate->type = V4L2_FRMIVAL_TYPE_DISCRETE;
        offered_rate->discrete = (struct v4l2_fract){1, rates[index]};
    }
    return 0;
}

/* 0, or an errno value. */
static int answer(unsigned request, void *argument) {
    struct v4l2_format *asked = argument;
    struct v4l2_streamparm *timing = argument;
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities =
            V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
        format = asked->fmt.pix.pixelformat == formats[1];
        size = asked->fmt.pix.width < 520;
        rate = 0;
        return get_format(asked);
    case VIDIOC_G_FMT:
        return get_format(asked);
    case VIDIOC_S_PARM:
        rate = timing->parm.capture.timeperframe.denominator <
               22 * timing->parm.capture.timeperframe.numerator;
        return get_rate(timing);
    case VIDIOC_G_PARM:
        return get_rate(timing);
    case VIDIOC_ENUM_FMT:
    case VIDIOC_ENUM_FRAMESIZES:
    case VIDIOC_ENUM_FRAMEINTERVALS:
        return list_choices(request, argument);
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_STREAMON:
        log_mode("streams");
        fill_buffers();
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(buffer);
    case VIDIOC_G_INPUT:
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMOFF:
        return 0;
    default:
        return ENOTTY;
    }
}

EXPORT int ioctl(int descriptor, unsigned long request, ...);
int ioctl(int descriptor, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    struct stat ours, theirs;
    if (fstat(memory, &ours) != 0 || fstat(descriptor, &theirs) != 0 ||
        ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino)
        return ((int (*)(int, unsigned long, ...))dlsym(RTLD_NEXT, "ioctl"))(descriptor, request,
                                                                             argument);
    errno = answer((unsigned)request, argument);
    return errno ? -1 : 0;
}

/* Both Kenyon and FFmpeg are built for large files, so this is the name that they call. */
EXPORT int fake_open(const char *path, int flags, ...) __asm__("open64");
int fake_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (strcmp(path, "/dev/video-fake") != 0)
        return openat(AT_FDCWD, path, flags, mode);
    if (memory < 0 &&
        ftruncate(memory = memfd_create("camera", 0), (off_t)BUFFERS * BUFFER_BYTES) != 0)
        abort();
    return dup(memory);
}
