#include "cuda/card.cuh"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <new>

#include "kenyon/cuda/queue_words.cuh"

namespace kn {

// Left for the scheduler's own few words.
constexpr uint32_t scheduler_shared_bytes = 256;

static uint32_t *find_knob(tuning &knobs, const char *name, size_t length) {
    const struct {
        const char *name;
        uint32_t *value;
    } list[] = {{"idle_us", &knobs.idle_us},
                {"residence_us", &knobs.residence_us},
                {"backlog", &knobs.backlog},
                {"blocks", &knobs.blocks},
                {"shared_kib", &knobs.shared_kib},
                {"mapped_kib", &knobs.mapped_kib},
                {"items_a_block", &knobs.items_a_block},
                {"fuse", &knobs.fuse},
                {"jitter_ns", &knobs.jitter_ns},
                {"wrap_bits", &knobs.wrap_bits},
                {"wrap_in", &knobs.wrap_in}};
    for (const auto &knob : list)
        if (strlen(knob.name) == length && strncmp(knob.name, name, length) == 0)
            return knob.value;
    return nullptr;
}

static kn_status read_knobs(tuning &knobs, kn_error *error) {
    for (const char *text = getenv("KENYON_CUDA_TUNING"); text && *text;) {
        size_t length = strcspn(text, "=,");
        uint32_t *knob = find_knob(knobs, text, length);
        const char *digits = text + length + (text[length] == '=');
        size_t digit_count = strspn(digits, "0123456789");
        const char *end = digits + digit_count;
        if (!knob || digit_count == 0 || digit_count > 6 || (*end && *end != ','))
            return KN_FAIL(error, KN_ERR_ARGUMENT,
                           "KENYON_CUDA_TUNING: '%.40s' is not a known name with a value under a "
                           "million",
                           text);
        *knob = uint32_t(strtoul(digits, nullptr, 10));
        text = end + (*end == ',');
    }
    return KN_OK;
}

// Asking the runtime would start the driver, which is most of what a short run avoids.
kn_status find_driver(kn_error *error) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (!driver)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "no GPU: no NVIDIA driver is installed");
    dlclose(driver);
    return KN_OK;
}

kn_status why_no_card(cudaError_t code, kn_error *error) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    cudaGetLastError();
    KN_TRY(find_driver(error));
    if (code == cudaErrorInsufficientDriver)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "no GPU: the NVIDIA driver is for CUDA %d, and this build needs CUDA %d",
                       driver / 1000, CUDART_VERSION / 1000);
    return KN_FAIL(error, KN_ERR_UNAVAILABLE, "no GPU: %s", cudaGetErrorString(code));
}

kn_status choose_card(uint64_t device, int *index, kn_error *error) {
    int count;
    if (const cudaError_t code = device ? cudaGetDeviceCount(&count) : cudaGetDevice(index))
        return why_no_card(code, error);
    if (!device)
        return KN_OK;
    *index = card_index(device);
    if (*index >= count)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "there is no GPU %d: CUDA sees %d, from 0",
                       *index, count);
    return KN_OK;
}

// Since CUDA 12, making a card current also makes its context, which takes time and memory.
bool has_context(int index) {
    static const auto get_state = [] {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NODELETE);
        using function = int (*)(int device, unsigned *flags, int *is_active);
        return driver ? function(dlsym(driver, "cuDevicePrimaryCtxGetState")) : nullptr;
    }();
    unsigned flags;
    int is_active;
    return !get_state || get_state(index, &flags, &is_active) != 0 || is_active;
}

kn_status find_card(card *found, kn_error *error) {
    *found = card{};
    cudaDeviceProp properties;
    cudaError_t code = cudaGetDevice(&found->index);
    if (code == cudaSuccess)
        code = cudaGetDeviceProperties(&properties, found->index);
    if (code != cudaSuccess)
        return why_no_card(code, error);
    found->generation = properties.major * 10 + properties.minor;
    snprintf(found->name, sizeof found->name, "%.150s, %d SMs, %zu MiB", properties.name,
             properties.multiProcessorCount, properties.totalGlobalMem >> 20);
    if (found->generation < 75 || properties.multiProcessorCount < 2)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "no GPU: %s is older than Turing, or has one SM",
                       found->name);
    KN_TRY(read_knobs(found->knobs, error));
    found->blocks = KN_MIN(uint32_t(properties.multiProcessorCount), most_blocks);
    if (found->knobs.blocks)
        found->blocks = KN_MIN(found->blocks, KN_MAX(found->knobs.blocks, 2u));
    found->shared_bytes = uint32_t(properties.sharedMemPerBlockOptin);
    if (found->knobs.shared_kib)
        found->shared_bytes =
            KN_MIN(found->shared_bytes, KN_MAX(found->knobs.shared_kib, 64u) * 1024);
    found->shared_bytes -= scheduler_shared_bytes;
    return KN_OK;
}

kn_status card_memory::allocate(void **memory, size_t bytes, bool pinned, kn_error *error) {
    allocation *added = new (std::nothrow) allocation{nullptr, pinned, newest_};
    if (!added)
        return KN_FAIL_MEMORY(error, "a list of buffers");
    newest_ = added;
    if (!stream_)
        KN_CUDA_TRY(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "starting");
    KN_CUDA_TRY(pinned ? cudaHostAlloc(memory, bytes, cudaHostAllocMapped)
                       : cudaMalloc(memory, bytes),
                "allocating buffers; try a smaller batch or depth");
    added->memory = *memory;
    if (pinned) {
        memset(*memory, 0, bytes);
        return KN_OK;
    }
    KN_CUDA_TRY(cudaMemsetAsync(*memory, 0, bytes, stream_), "clearing buffers");
    return checked(cudaStreamSynchronize(stream_), "clearing buffers", error);
}

kn_status card_memory::copy(void *to, const void *from, size_t bytes, kn_error *error) {
    KN_CUDA_TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copying");
    return checked(cudaStreamSynchronize(stream_), "copying", error);
}

card_memory::~card_memory() {
    while (allocation *each = newest_) {
        each->pinned ? cudaFreeHost(each->memory) : cudaFree(each->memory);
        newest_ = each->before;
        delete each;
    }
    if (stream_)
        cudaStreamDestroy(stream_);
}

} // namespace kn
