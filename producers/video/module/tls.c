#include "producers/video/module/tls.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <netdb.h>

#include "producers/video/module/fault.h"

#define OPENSSL_CHECKS_NAMES AV_VERSION_INT(62, 12, 100) /* FFmpeg 8.1 */

bool kn_tls_is_used_by(const char *url) {
    return av_stristart(url, "https:", NULL) || av_stristart(url, "rtsps:", NULL);
}

int kn_tls_set_options(const kn_connection_settings *settings, AVDictionary **options) {
    /* 0 is set too, since FFmpeg's default changes with its version. */
    int code = av_dict_set_int(options, "tls_verify", settings->verifies_tls, 0);
    return code < 0 ? code : av_dict_set(options, "ca_file", settings->tls_ca, 0);
}

/* By FFmpeg's own test. */
static bool has_numeric_host(const char *url) {
    char host[1024];
    struct addrinfo *found;
    av_url_split(NULL, 0, NULL, 0, host, sizeof host, NULL, NULL, 0, url);
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found) != 0)
        return false;
    freeaddrinfo(found);
    return true;
}

/* With GnuTLS, FFmpeg checks names and addresses. With OpenSSL, old versions accept any host's
 * certificate, and newer ones do so for a numeric address. */
int kn_tls_check_support(const char *url, kn_decoder_fault *fault) {
    const char *built = avformat_configuration();
    if (strstr(built, "--enable-gnutls"))
        return 0;
    bool checks_names =
        strstr(built, "--enable-openssl") && avformat_version() >= OPENSSL_CHECKS_NAMES;
    if (checks_names && !has_numeric_host(url))
        return 0;
    return KN_REFUSE(fault, KN_ERR_UNAVAILABLE,
                     "its certificate cannot be verified, since FFmpeg %s without GnuTLS does not "
                     "check %s; use %san FFmpeg built with GnuTLS, or --no-tls-verify",
                     av_version_info(), checks_names ? "an IP address" : "the host's name",
                     checks_names ? "the host's name, " : "");
}

/* FFmpeg sends a URL's password only to that URL's host, so it is not too late. */
int kn_tls_check_redirect(AVIOContext *body, kn_decoder_fault *fault) {
    uint8_t *url = NULL;
    int code = av_opt_get(body, "location", AV_OPT_SEARCH_CHILDREN, &url);
    if (code >= 0)
        code = kn_tls_is_used_by((char *)url)
                   ? kn_tls_check_support((char *)url, fault)
                   : KN_REFUSE(fault, KN_ERR_DEVICE,
                               "redirects to an address without TLS, which cannot be verified");
    av_free(url);
    return code;
}

/* FFmpeg has one code for every handshake that fails. */
int kn_tls_explain(int code, const kn_connection_settings *settings, kn_decoder_fault *fault) {
    if (code != AVERROR(EIO))
        return code;
    return KN_REFUSE(fault, KN_ERR_DEVICE,
                     "no verified TLS connection could be made: the certificate must be for this "
                     "host, in date, and signed by an authority %s%.300s",
                     settings->tls_ca ? "in " : "that the system trusts, or that --tls-ca names",
                     settings->tls_ca ? settings->tls_ca : "");
}

bool kn_tls_reaches_rtsp(void) {
    const AVInputFormat *rtsp = av_find_input_format("rtsp");
    return rtsp &&
           av_opt_find((void *)&rtsp->priv_class, "tls_verify", NULL, 0, AV_OPT_SEARCH_FAKE_OBJ);
}
