// The rows of Hadoop's Tera suite: 100 bytes, of which the first 10 are the key.
#include <warpmill/job.h>

enum { ROW_BYTES = 100, KEY_BYTES = 10 };

// zlib's CRC-32, four bits at a time.
static inline uint32_t crc32(wm_bytes row) {
    static const uint32_t table[] = {0x00000000, 0x1db71064, 0x3b6e20c8, 0x26d930ac,
                                     0x76dc4190, 0x6b6b51f4, 0x4db26158, 0x5005713c,
                                     0xedb88320, 0xf00f9344, 0xd6d6a3e8, 0xcb61b38c,
                                     0x9b64c2b0, 0x86d3d2d4, 0xa00ae278, 0xbdbdf21c};
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < row.size; i++) {
        crc ^= (uint8_t)row.data[i];
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}
