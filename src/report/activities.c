#include "report/facts.h"

const wm__activity_notes wm__activities[WM__ACTIVITIES] = {
    [WM__STARTING] = {"starting and compiling", "#b5b5b5",
                      "The same job again, since it is compiled only once; or more input."},
    [WM__READING] = {"storage", "#2f6fb3", "A faster disk, or more --threads for remote storage."},
    [WM__DECRYPTING] = {"decryption", "#16366b", "More cores."},
    [WM__DECODING] = {"decompression", "#7fc4e8",
                      "Several files, or zstd in place of gzip and bzip2."},
    [WM__COPYING] =
        {"the link", "#17a398",
         "More --gpu-memory if the job spills. Otherwise it is at the hardware's speed."},
    [WM__MAPPING] = {"your map", "#e8801a", "Less work for each record."},
    [WM__FOLDING] = {"combining", "#f2c744", "Fewer or shorter keys."},
    [WM__SORTING] = {"sorting", "#4c9a3f",
                     "A combine, or keys that differ in their first 15 bytes."},
    [WM__REDUCING] = {"your reduce", "#c93a32", "Less work for each value, or a combine."},
    [WM__COMPUTING] = {"your kernels", "#f29a8e", "Less work for each element, or more GPUs."},
    [WM__ARRANGING] = {"arranging records", "#a8d08d", "Fewer or smaller pairs."},
    [WM__PIPING] = {"your programs", "#a65f2b", "Porting the mapper or the reducer to C."},
    [WM__SPILLING] = {"spilling", "#5f5f5f", "A larger --memory or --gpu-memory."},
    [WM__EXCHANGING] = {"the network", "#d65fa6", "A combine, or the other --exchange."},
    [WM__ENCODING] = {"compression", "#c3a9e0", "A faster codec, such as zstd or lz4."},
    [WM__WRITING] = {"writing", "#6f47a8",
                     "A folder in place of standard output, or more --reducers."},
    [WM__SKEW] =
        {"skew", "#8c1d5b",
         "A combine, or a key that cuts the largest groups into several. For map, more files."},
    [WM__STRAGGLING] = {"a straggler", "#222222",
                        "Leaving out the slow rank's node. The table of ranks shows which it is."},
};
