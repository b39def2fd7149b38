/* Writes and reads a spill's pages. */
#include "memory/spill.h"

#include "base/common.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/trace.h"

#include <inttypes.h>
#include <string.h>

enum {
    HASHED_BYTES = WM__PAGE_BYTES - sizeof(uint64_t),
    SEALED_BYTES = WM__PAGE_BYTES - WM__TAG_BYTES
};
enum { READER_PAGES = 32 };

static uint64_t page_start(const wm__spill *spill, uint64_t offset) {
    return spill->start + offset / wm__page_data_bytes(spill->file) * WM__PAGE_BYTES;
}

static uint64_t hash_page(const wm__spill_file *file, uint64_t start, const char *page) {
    return wm__hash(page, HASHED_BYTES, start + ((uint64_t)file->number << 48));
}

// `*cipher` is NULL for a file that is not encrypted. Close it even after a failure.
static wm_status open_cipher(const wm__spill_file *file, wm__cipher **cipher) {
    *cipher = NULL;
    return file->is_secret ? wm__cipher_open(WM__AES_256_GCM, &file->key, cipher) : WM_OK;
}

// No page of a file is written twice, so its offset can be its nonce.
static wm_status close_page(const wm__spill_file *file, wm__cipher *cipher, uint64_t start,
                            char *page) {
    if (cipher)
        return wm__seal(cipher, (wm__nonce){start, 0}, page, SEALED_BYTES, page,
                        page + SEALED_BYTES);
    memcpy(page + HASHED_BYTES, &(uint64_t){hash_page(file, start, page)}, sizeof(uint64_t));
    return WM_OK;
}

static bool open_page(const wm__spill_file *file, wm__cipher *cipher, uint64_t start, char *page) {
    return cipher ? wm__unseal(cipher, (wm__nonce){start, 0}, page, SEALED_BYTES, page,
                               page + SEALED_BYTES)
                  : memcmp(page + HASHED_BYTES, &(uint64_t){hash_page(file, start, page)},
                           sizeof(uint64_t)) == 0;
}

void wm__spill_begin(wm__spill_writer *writer, const wm__spill *spill) {
    writer->spill = spill;
    writer->done = writer->flushed = 0;
}

static wm_status write_to(const wm__spill_file *file, const void *bytes, size_t size,
                          uint64_t start) {
    const wm_status status = wm__write_all(file->fd, file->path, bytes, size, (int64_t)start);
    return file->is_temporary ? wm__blame_temp_dir(status) : status;
}

static wm_status flush_pages(wm__spill_writer *writer) {
    const wm__spill_file *file = writer->spill->file;
    const size_t data_bytes = wm__page_data_bytes(file);
    uint64_t held = writer->done - writer->flushed, count = wm__divide_up(held, data_bytes);
    uint64_t start = page_start(writer->spill, writer->flushed);
    if (held % data_bytes)
        memset(writer->pages[count - 1] + held % data_bytes, 0, data_bytes - held % data_bytes);
    wm__cipher *cipher;
    wm_status status = open_cipher(file, &cipher);
    for (uint64_t i = 0; status == WM_OK && i < count; i++)
        status = close_page(file, cipher, start + i * WM__PAGE_BYTES, writer->pages[i]);
    wm__cipher_close(cipher);
    writer->flushed = writer->done;
    WM__TRY(status);
    return write_to(file, writer->pages, count * WM__PAGE_BYTES, start);
}

wm_status wm__spill_write(void *context, const char *bytes, size_t size) {
    WM__DOING(WM__SPILLING);
    wm__spill_writer *writer = context;
    const wm__spill *spill = writer->spill;
    if (!spill->file || spill->plain) {
        uint64_t offset = writer->done;
        writer->flushed = writer->done += size;
        if (spill->file)
            return write_to(spill->file, bytes, size, spill->start + offset);
        memcpy(spill->block.at + offset, bytes, size);
        return WM_OK;
    }
    for (const size_t data_bytes = wm__page_data_bytes(spill->file); size;) {
        uint64_t held = writer->done - writer->flushed;
        size_t count = wm__min(size, data_bytes - held % data_bytes);
        memcpy(writer->pages[held / data_bytes] + held % data_bytes, bytes, count);
        bytes += count;
        size -= count;
        writer->done += count;
        // Linux keeps an aligned write in one piece of memory, which is quicker to read and free.
        if (writer->done % data_bytes == 0 &&
            page_start(spill, writer->done) / WM__PAGE_BYTES % WM__WRITER_PAGES == 0)
            WM__TRY(flush_pages(writer));
    }
    return WM_OK;
}

wm_status wm__spill_end(wm__spill_writer *writer) {
    WM__DOING(WM__SPILLING);
    return writer->done > writer->flushed ? flush_pages(writer) : WM_OK;
}

static wm_status read_pages(const wm__spill_file *file, uint64_t start, char *pages, size_t count) {
    WM__DOING(WM__SPILLING);
    size_t got;
    WM__TRY(wm__read_all(file->fd, file->path, pages, count * WM__PAGE_BYTES, start, &got));
    wm__cipher *cipher;
    wm_status status = open_cipher(file, &cipher);
    for (size_t at = 0; status == WM_OK && at < count * WM__PAGE_BYTES; at += WM__PAGE_BYTES)
        if (at + WM__PAGE_BYTES > got || !open_page(file, cipher, start + at, pages + at))
            status =
                wm__fail(WM_EIO, "%s is damaged at byte %" PRIu64 "; %s", file->path, start + at,
                         file->is_temporary ? "check that disk, or choose another --temp-dir"
                                            : "remove the checkpoint to start again");
    wm__cipher_close(cipher);
    return status;
}

static wm_status read_through_cache(const wm__spill *spill, uint64_t offset, char *to, size_t size,
                                    wm__page_cache *cache) {
    uint64_t start = page_start(spill, offset);
    if (cache->file != spill->file || cache->start != start) {
        cache->file = NULL;
        WM__TRY(read_pages(spill->file, start, cache->bytes, 1));
        cache->file = spill->file;
        cache->start = start;
    }
    memcpy(to, cache->bytes + offset % wm__page_data_bytes(spill->file), size);
    return WM_OK;
}

wm_status wm__spill_read(const wm__spill *spill, uint64_t offset, void *bytes, size_t size,
                         wm__page_cache *cache) {
    char *to = bytes, pages[READER_PAGES][WM__PAGE_BYTES];
    if (!spill->file) {
        memcpy(to, spill->block.at + offset, size);
        return WM_OK;
    }
    const size_t data_bytes = wm__page_data_bytes(spill->file);
    if (cache && offset % data_bytes + size <= data_bytes)
        return read_through_cache(spill, offset, to, size, cache);
    while (size) {
        size_t count = wm__min(wm__divide_up(offset % data_bytes + size, data_bytes), READER_PAGES);
        WM__TRY(read_pages(spill->file, page_start(spill, offset), pages[0], count));
        for (size_t i = 0; i < count; i++) {
            size_t taken = wm__min(size, data_bytes - offset % data_bytes);
            memcpy(to, pages[i] + offset % data_bytes, taken);
            to += taken;
            offset += taken;
            size -= taken;
        }
    }
    return WM_OK;
}
