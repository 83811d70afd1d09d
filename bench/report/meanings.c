/* The columns of `kenyon bench` and `kenyon study`, explained for the HTML report. */
#include <string.h>

#include "base/arith.h"
#include "bench/report/report.h"

#define WORKED(stage) "Share of the time in which " stage " was working. Stages overlap."

static const struct {
    const char *key, *meaning;
} meanings[] = {
    /* Settings. */
    {"sweep", "The sweep that the row belongs to."},
    {"net", "The network."},
    {"cells", "Kenyon cells in the network."},
    {"task", "read is inference alone; learn also takes a reward for each frame."},
    {"lag", "Frames that are answered from the same weights while learning."},
    {"backend", "Where the network runs: cpu, cuda, or the scalar reference."},
    {"kernels", "The instruction set that the kernels use."},
    {"output", "Where the output stage and learning run."},
    {"threads", "CPU threads that compute."},
    {"memory", "Where the frames start: in the pipeline's pinned buffers, in pageable memory, in a "
               "file, or in the source itself."},
    {"input", "Whether the producer sends 8-bit pixels, or frames that it has binarized."},
    {"link", "What joins the host's stages: a ring buffer, or ZeroMQ."},
    {"tuning", "The value of KENYON_CUDA_TUNING."},
    {"depth", "Buffers in flight."},
    {"offered_per_second", "Frames a second that were sent while latency was measured."},
    {"batch", "Frames in a buffer."},
    {"schedule",
     "lockstep runs one stage at a time, and graph does so from a CUDA graph. pipelined "
     "overlaps the stages. queue feeds persistent workers from a work queue, and "
     "queue-follow also runs an item right after its inputs."},
    {"early", "Whether a few early cells may answer the frames that they are sure of."},
    /* Throughput and latency. */
    {"frames", "Frames in a pass. Compare only rows that agree in this."},
    {"samples", "Timed samples, from which the interval comes."},
    {"seconds", "The time measured."},
    {"frames_per_second", "Throughput, from submitting frames to having their answers."},
    {"interval", "Half the width of the 95% confidence interval, as a share of the figure."},
    {"speedup", "Throughput as a multiple of lock-step's, with the same settings."},
    {"speedup_interval", "The speed-up's 95% interval, as a share of it."},
    {"p50_us", "Median latency in microseconds, from when a frame was due until its answer."},
    {"p99_us", "The 99th percentile of that latency."},
    {"one_frame_p50_us", "Median microseconds for one frame alone, from submit to answer."},
    {"one_frame_p99_us", "The 99th percentile of that time."},
    {"contention", "Share of the cores' time that other programs took during the row."},
    /* Where the time went. */
    {"producer_share", WORKED("the producer")},
    {"binarize_share", WORKED("the binarize stage")},
    {"cells_share", WORKED("the Kenyon cells' stage")},
    {"output_share", WORKED("the output stage")},
    {"reward_share", WORKED("the stage that takes answers and gives rewards")},
    {"learn_share", WORKED("learning")},
    {"limit", "The busiest stage, or waiting if the stages were idle for most of the time."},
    {"traced_frames", "Frames in the separate, traced run that the next columns describe."},
    {"launches", "Launches of kernels and CUDA graphs."},
    {"copies", "Copies to the GPU."},
    {"launch_share", "Share of the time that the host spent in the driver, launching."},
    {"copy_share", "Share of the time in which a copy to or from the GPU was under way."},
    {"hidden_copy_share", "Share of the copying that overlapped with computing."},
    {"kernel_share", "Share of the time in which kernels were computing."},
    {"wait_share", "Share of the time that the host spent waiting for them."},
    {"bytes_in", "Bytes copied to the GPU for each frame."},
    {"bytes_back", "Bytes that kernels wrote to host memory for each frame."},
    /* Results. */
    {"accuracy", "Share of the frames that were answered correctly."},
    {"early_share", "Share of the frames that the early cells answered."},
    {"model_hash", "A hash of the model after learning. Equal hashes mean equal weights."},
    {"check", "ok if the results match the reference."},
    /* The paper's experiment. */
    {"program", "The program that was timed."},
    {"fewest_frames", "Digits trained in the shortest run."},
    {"most_frames", "Digits trained in the longest run."},
    {"tested_frames", "Digits read after each run's training."},
    {"slope_us", "Microseconds for each digit trained: the slope of the fitted line."},
    {"slope_interval_us", "Half the width of the slope's 99% interval."},
    {"offset_ms", "Milliseconds that a run takes apart from training: the line's offset."},
    {"offset_interval_ms", "Half the width of the offset's 99% interval."},
    {"cells_us", "Microseconds that the cells' stage works on a digit."},
    {"cells_speedup", "The speed-up of that stage alone."},
    /* Two reports compared. */
    {"earlier_frames_per_second", "Throughput in the first report."},
    {"change", "The second report's throughput against the first's."},
    {"change_noise", "The largest change that the two runs' noise explains."},
    {"verdict", "faster or slower if the change is beyond noise."},
    {"changed_settings", "Settings of the second report's row that differ from the first's."},
    /* The studies. */
    {"study", "The study."},
    {"part", "The study's experiment."},
    {"size", "The size of the problem, in the unit that the title gives."},
    {"layers", "Layers in the network."},
    {"width", "Units in a layer."},
    {"variant", "The way of running the problem."},
    {"blocks_per_sm", "Thread blocks of the persistent kernel on each multiprocessor."},
    {"epoch", "Passes over the training data so far."},
    {"step_us", "Microseconds for one step."},
    {"per_second", "Throughput, in the study's unit of work."},
    {"gigabytes_per_second", "Bytes processed, in gigabytes a second."},
    {"over_serial", "Speed as a multiple of one CPU thread's."},
    {"loss", "The training loss."},
    {"difference", "The largest relative difference from the reference's result."},
    {"what", "What is compared."},
    {"here", "What this run measured."},
    {"paper", "What the paper reports."},
};

const char *column_meaning(const char *key) {
    for (size_t i = 0; i < KN_COUNT(meanings); i++)
        if (strcmp(meanings[i].key, key) == 0)
            return meanings[i].meaning;
    return NULL;
}
