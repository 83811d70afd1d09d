/* Left to itself, FFmpeg keeps only a camera's size. It sets the first format of its own list that
 * the driver accepts, which resets the rate too; and it takes whatever the driver gives in place of
 * what was asked. So the mode is read before it opens the camera, and checked afterwards. */
#include "producers/video/module/camera.h"

#include <fcntl.h>
#include <libavdevice/avdevice.h>
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/arith.h"
#include "producers/video/module/fault.h"

#define CAPTURE V4L2_BUF_TYPE_VIDEO_CAPTURE
#define RATE_TOLERANCE 0.01 /* so that 30 stands for 29.97 too */
#define LONGEST_LIST 64

/* Those that libavdevice reads, by its names for them. */
static const struct {
    uint32_t fourcc;
    const char *name;
} formats[] = {
    {V4L2_PIX_FMT_MJPEG, "mjpeg"},        {V4L2_PIX_FMT_JPEG, "mjpeg"},
    {V4L2_PIX_FMT_H264, "h264"},          {V4L2_PIX_FMT_MPEG4, "mpeg4"},
    {V4L2_PIX_FMT_CPIA1, "cpia"},         {V4L2_PIX_FMT_YUYV, "yuyv422"},
    {V4L2_PIX_FMT_UYVY, "uyvy422"},       {V4L2_PIX_FMT_NV12, "nv12"},
    {V4L2_PIX_FMT_YUV420, "yuv420p"},     {V4L2_PIX_FMT_YVU420, "yuv420p"},
    {V4L2_PIX_FMT_YUV422P, "yuv422p"},    {V4L2_PIX_FMT_YUV411P, "yuv411p"},
    {V4L2_PIX_FMT_YUV410, "yuv410p"},     {V4L2_PIX_FMT_YVU410, "yuv410p"},
    {V4L2_PIX_FMT_GREY, "gray"},          {V4L2_PIX_FMT_Y16, "gray16le"},
    {V4L2_PIX_FMT_Z16, "gray16le"},       {V4L2_PIX_FMT_RGB24, "rgb24"},
    {V4L2_PIX_FMT_BGR24, "bgr24"},        {V4L2_PIX_FMT_XBGR32, "bgr0"},
    {V4L2_PIX_FMT_BGR32, "bgr0"},         {V4L2_PIX_FMT_XRGB32, "0rgb"},
    {V4L2_PIX_FMT_RGB32, "0rgb"},         {V4L2_PIX_FMT_ABGR32, "bgra"},
    {V4L2_PIX_FMT_ARGB32, "argb"},        {V4L2_PIX_FMT_RGB555, "rgb555le"},
    {V4L2_PIX_FMT_RGB555X, "rgb555be"},   {V4L2_PIX_FMT_RGB565, "rgb565le"},
    {V4L2_PIX_FMT_RGB565X, "rgb565be"},   {V4L2_PIX_FMT_SBGGR8, "bayer_bggr8"},
    {V4L2_PIX_FMT_SGBRG8, "bayer_gbrg8"}, {V4L2_PIX_FMT_SGRBG8, "bayer_grbg8"},
    {V4L2_PIX_FMT_SRGGB8, "bayer_rggb8"},
};

/* NULL for one that FFmpeg cannot read. */
static const char *format_name(uint32_t fourcc) {
    for (size_t i = 0; i < KN_COUNT(formats); i++)
        if (formats[i].fourcc == fourcc)
            return formats[i].name;
    return NULL;
}

/* --- The driver --- */

static kn_camera_mode get_mode(int device) {
    struct v4l2_format format = {.type = CAPTURE};
    struct v4l2_streamparm timing = {.type = CAPTURE};
    if (ioctl(device, VIDIOC_G_FMT, &format) < 0)
        return (kn_camera_mode){0};
    bool has_rate = ioctl(device, VIDIOC_G_PARM, &timing) == 0;
    struct v4l2_fract period = has_rate ? timing.parm.capture.timeperframe : (struct v4l2_fract){0};
    return (kn_camera_mode){format.fmt.pix.width, format.fmt.pix.height, format.fmt.pix.pixelformat,
                            period.denominator, period.numerator};
}

static void set_mode(int device, kn_camera_mode mode) {
    struct v4l2_format format = {
        .type = CAPTURE,
        .fmt.pix = {.width = mode.width, .height = mode.height, .pixelformat = mode.fourcc}};
    struct v4l2_streamparm timing = {.type = CAPTURE,
                                     .parm.capture.timeperframe = {mode.seconds, mode.pictures}};
    if (ioctl(device, VIDIOC_S_FMT, &format) == 0 && mode.pictures)
        ioctl(device, VIDIOC_S_PARM, &timing);
}

/* --- Refusals, each with what the camera offers --- */

static void add_choice(kn_decoder_fault *fault, uint32_t earlier, const char *choice) {
    av_strlcatf(fault->text, sizeof fault->text, "%s%s", earlier ? ", " : "; it offers ", choice);
}

static int check_format(int device, const char *asked, kn_decoder_fault *fault) {
    int code = KN_REFUSE(fault, KN_ERR_DEVICE, "the camera has no format '%.40s'", asked);
    struct v4l2_fmtdesc offer = {.type = CAPTURE};
    for (uint32_t listed = 0; offer.index < LONGEST_LIST && !ioctl(device, VIDIOC_ENUM_FMT, &offer);
         offer.index++) {
        const char *name = format_name(offer.pixelformat);
        if (name && strcmp(name, asked) == 0) {
            *fault = (kn_decoder_fault){0};
            return 0;
        }
        if (name)
            add_choice(fault, listed++, name);
    }
    return code;
}

static int refuse_size(int device, const kn_connection_settings *asked, kn_camera_mode got,
                       kn_decoder_fault *fault) {
    int code = KN_REFUSE(
        fault, KN_ERR_DEVICE, "the camera cannot give %ux%u as %s (the nearest is %ux%u)",
        asked->camera_width, asked->camera_height,
        (char *)av_x_if_null(format_name(got.fourcc), "it is set"), got.width, got.height);
    struct v4l2_frmsizeenum offer = {.pixel_format = got.fourcc};
    for (; offer.index < LONGEST_LIST && !ioctl(device, VIDIOC_ENUM_FRAMESIZES, &offer) &&
           offer.type == V4L2_FRMSIZE_TYPE_DISCRETE;
         offer.index++) {
        char size[32];
        snprintf(size, sizeof size, "%ux%u", offer.discrete.width, offer.discrete.height);
        add_choice(fault, offer.index, size);
    }
    return code;
}

static int refuse_rate(int device, const char *asked, kn_camera_mode got, kn_decoder_fault *fault) {
    int code = KN_REFUSE(
        fault, KN_ERR_DEVICE, "the camera cannot give %.40s pictures a second at %ux%u as %s",
        asked, got.width, got.height, (char *)av_x_if_null(format_name(got.fourcc), "it is set"));
    struct v4l2_frmivalenum offer = {
        .pixel_format = got.fourcc, .width = got.width, .height = got.height};
    for (; offer.index < LONGEST_LIST && !ioctl(device, VIDIOC_ENUM_FRAMEINTERVALS, &offer) &&
           offer.type == V4L2_FRMIVAL_TYPE_DISCRETE;
         offer.index++) {
        char rate[32];
        snprintf(rate, sizeof rate, "%.4g",
                 (double)offer.discrete.denominator / offer.discrete.numerator);
        add_choice(fault, offer.index, rate);
    }
    return code;
}

static int check_mode(int device, const kn_connection_settings *asked, AVRational rate,
                      kn_camera_mode got, kn_decoder_fault *fault) {
    if (asked->camera_width &&
        (got.width != asked->camera_width || got.height != asked->camera_height))
        return refuse_size(device, asked, got, fault);
    double pictures = av_q2d(rate) * got.seconds;
    if (asked->camera_rate && fabs(got.pictures - pictures) >= RATE_TOLERANCE * pictures)
        return refuse_rate(device, asked->camera_rate, got, fault);
    return 0;
}

/* --- Opening --- */

static void ask_for(kn_camera_mode mode, const kn_connection_settings *asked,
                    AVDictionary **options) {
    char text[32];
    snprintf(text, sizeof text, "%ux%u", asked->camera_width ? asked->camera_width : mode.width,
             asked->camera_width ? asked->camera_height : mode.height);
    if (asked->camera_width || (mode.width && mode.height))
        av_dict_set(options, "video_size", text, 0);
    snprintf(text, sizeof text, "%u/%u", mode.pictures, mode.seconds);
    if (asked->camera_rate || (mode.pictures && mode.seconds))
        av_dict_set(options, "framerate", asked->camera_rate ? asked->camera_rate : text, 0);
    av_dict_set(options, "input_format",
                asked->camera_format ? asked->camera_format : format_name(mode.fourcc), 0);
}

static int open_in_mode(int device, AVFormatContext **format, const kn_decoder_input *input,
                        AVDictionary **options, kn_decoder_fault *fault) {
    kn_connection_settings *asked = input->settings;
    AVRational rate = {0, 1};
    if (asked->camera_rate && av_parse_video_rate(&rate, asked->camera_rate) < 0)
        return KN_REFUSE(fault, KN_ERR_ARGUMENT,
                         "'%.40s' is not a rate, such as 30, 7.5 or 30000/1001",
                         asked->camera_rate);
    kn_camera_mode before = get_mode(device);
    /* Without a mode it is no camera, and FFmpeg's error tells that. */
    int code = before.fourcc && asked->camera_format
                   ? check_format(device, asked->camera_format, fault)
                   : 0;
    if (code < 0)
        return code;
    ask_for(asked->camera_mode.fourcc ? asked->camera_mode : before, asked, options);
    code =
        avformat_open_input(format, input->address, av_find_input_format("video4linux2"), options);
    if (code < 0)
        return code;
    kn_camera_mode got = get_mode(device);
    if ((code = check_mode(device, asked, rate, got, fault)) < 0) {
        avformat_close_input(format);
        set_mode(device, before);
        return code;
    }
    asked->camera_mode = got;
    return 0;
}

int kn_camera_open(AVFormatContext **format, const kn_decoder_input *input, AVDictionary **options,
                   kn_decoder_fault *fault) {
    avdevice_register_all();
    if (!av_find_input_format("video4linux2"))
        return AVERROR_DEMUXER_NOT_FOUND;
    (*format)->flags |= AVFMT_FLAG_NONBLOCK; /* its wait could not be interrupted */
    int device = open(input->address, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (device < 0)
        return AVERROR(errno);
    int code = open_in_mode(device, format, input, options, fault);
    close(device);
    return code;
}
