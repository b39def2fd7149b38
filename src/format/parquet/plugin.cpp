#include "format/parquet/plugin.h"

#include <arrow/array/util.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/config.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#if ARROW_VERSION_MAJOR < 21
#error Parquet needs Arrow 21 or later; run: pip install --upgrade pyarrow
#endif

struct wm__parquet_file {
    std::shared_ptr<parquet::FileMetaData> metadata;
    std::vector<wm__row_group> groups;
};

struct wm__parquet_footer {
    // Each was written as a file of its own, and has since moved by so many bytes.
    std::vector<std::pair<std::shared_ptr<parquet::FileMetaData>, int64_t>> pieces;
    std::shared_ptr<parquet::WriterProperties> properties;
    int64_t bytes = 0;
};

namespace {

using arrow::Result;
using arrow::Status;

constexpr int64_t magic_bytes = 4;

template <class Work> Status without_exceptions(Work work) {
    try {
        return work();
    } catch (const std::exception &caught) {
        return Status::Invalid(caught.what());
    }
}

template <class Work> bool succeeds(char *error, Work work) {
    const Status status = without_exceptions(work);
    if (!status.ok())
        snprintf(error, WM__PARQUET_ERROR_BYTES, "%s", status.message().c_str());
    return status.ok();
}

// ---- Reading ----

// The default pool gives pages back so soon that they fault again and again. Writing keeps that
// one, since the footers that pile up would fragment this.
arrow::MemoryPool *reading_pool() {
    return arrow::system_memory_pool();
}

class Source : public arrow::io::RandomAccessFile {
  public:
    explicit Source(wm__parquet_source source) : source(source) {}

    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }
    Result<int64_t> Tell() const override { return position; }
    Result<int64_t> GetSize() override { return (int64_t)source.size; }

    Status Seek(int64_t to) override {
        position = to;
        return Status::OK();
    }

    Result<int64_t> Read(int64_t size, void *to) override {
        size = within(size);
        if (size && !source.read(source.context, position, (char *)to, size))
            return Status::IOError("it cannot be read");
        position += size;
        return size;
    }

    Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
        ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes,
                              arrow::AllocateBuffer(within(size), reading_pool()));
        ARROW_RETURN_NOT_OK(Read(bytes->size(), bytes->mutable_data()));
        return bytes;
    }

  private:
    int64_t within(int64_t size) const {
        return position < 0 ? 0
                            : std::max<int64_t>(std::min(size, (int64_t)source.size - position), 0);
    }

    wm__parquet_source source;
    int64_t position = 0;
};

bool open_file(wm__parquet_source source, wm__parquet_file **file, char *error) {
    return succeeds(error, [&] {
        auto opened = std::make_unique<wm__parquet_file>();
        opened->metadata =
            parquet::ParquetFileReader::Open(std::make_shared<Source>(source))->metadata();
        for (int i = 0; i < opened->metadata->num_row_groups(); i++) {
            const auto group = opened->metadata->RowGroup(i);
            if (group->num_rows() < 0 || group->total_byte_size() < 0)
                return Status::Invalid("a row group has a negative size");
            opened->groups.push_back(
                {(uint64_t)group->num_rows(), (uint64_t)group->total_byte_size()});
        }
        *file = opened.release();
        return Status::OK();
    });
}

void add_leaves(const parquet::arrow::SchemaField &field, std::vector<int> *leaves) {
    if (field.is_leaf())
        leaves->push_back(field.column_index);
    for (const auto &child : field.children)
        add_leaves(child, leaves);
}

// The indexes of the columns that hold the selected fields.
Result<std::vector<int>> list_leaves(const parquet::FileMetaData &metadata,
                                     const bool *is_selected) {
    parquet::arrow::SchemaManifest manifest;
    std::vector<int> leaves;
    ARROW_RETURN_NOT_OK(parquet::arrow::SchemaManifest::Make(
        metadata.schema(), nullptr, parquet::default_arrow_reader_properties(), &manifest));
    for (size_t i = 0; is_selected && i < manifest.schema_fields.size(); i++)
        if (is_selected[i])
            add_leaves(manifest.schema_fields[i], &leaves);
    return leaves;
}

// A batch should stay in a core's cache. It may be far larger than its encoded size suggests.
int64_t choose_batch_rows(const wm__parquet_file &file, const wm__parquet_reading &how) {
    constexpr uint64_t usual_bytes = 1 << 20, most_rows = 4096;
    uint64_t row_bytes = 1;
    for (int i = how.first_group; i < how.end_group; i++)
        row_bytes =
            std::max(row_bytes, file.groups[i].bytes / std::max<uint64_t>(file.groups[i].rows, 1));
    return (int64_t)std::clamp<uint64_t>(usual_bytes / row_bytes, 1, most_rows);
}

class Rows : public arrow::RecordBatchReader {
  public:
    Status open(const wm__parquet_file &file, wm__parquet_source source,
                const wm__parquet_reading &how) {
        ARROW_ASSIGN_OR_RAISE(leaves, list_leaves(*file.metadata, how.is_selected));
        parquet::ReaderProperties pages(reading_pool());
        pages.enable_buffered_stream();
        pages.set_buffer_size(
            (int64_t)std::max(how.buffer_bytes / (leaves.size() + 1), how.least_read_bytes));
        pages.set_page_checksum_verification(true);
        parquet::ArrowReaderProperties columns;
        columns.set_pre_buffer(false);
        columns.set_arrow_extensions_enabled(true);
        columns.set_batch_size(choose_batch_rows(file, how));
        // In nanoseconds, Spark's dates outside 1677 to 2262 would wrap.
        columns.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
        parquet::arrow::FileReaderBuilder builder;
        ARROW_RETURN_NOT_OK(builder.Open(std::make_shared<Source>(source), pages, file.metadata));
        ARROW_ASSIGN_OR_RAISE(reader,
                              builder.memory_pool(reading_pool())->properties(columns)->Build());
        ARROW_RETURN_NOT_OK(reader->GetSchema(&all));
        ARROW_RETURN_NOT_OK(add_partitions(how));
        next_group = how.first_group;
        end_group = how.end_group;
        for (int i = next_group; i < end_group; i++)
            rows_left += (int64_t)file.groups[i].rows;
        return Status::OK();
    }

    std::shared_ptr<arrow::Schema> schema() const override { return all; }

    Status ReadNext(std::shared_ptr<arrow::RecordBatch> *batch) override {
        return without_exceptions([&] { return read_next(*batch); });
    }

  private:
    Status add_partitions(const wm__parquet_reading &how) {
        for (const wm__partition *each = how.partitions; each != how.partitions + how.npartitions;
             each++) {
            const auto field = arrow::field(each->name, arrow::utf8());
            if (!all->GetAllFieldIndices(each->name).empty())
                continue;
            if (how.is_selected && how.is_selected[all->num_fields()])
                constants.emplace_back(
                    field, each->value ? std::make_shared<arrow::StringScalar>(each->value)
                                       : arrow::MakeNullScalar(arrow::utf8()));
            ARROW_ASSIGN_OR_RAISE(all, all->AddField(all->num_fields(), field));
        }
        return Status::OK();
    }

    // Arrow cannot make one batch of two groups whose nested columns have dictionaries.
    Status read_in_group(std::shared_ptr<arrow::RecordBatch> &batch) {
        batch = nullptr;
        ARROW_RETURN_NOT_OK(batches ? batches->ReadNext(&batch) : Status::OK());
        while (!batch && next_group < end_group) {
            ARROW_ASSIGN_OR_RAISE(batches, reader->GetRecordBatchReader({next_group++}, leaves));
            ARROW_RETURN_NOT_OK(batches->ReadNext(&batch));
        }
        return Status::OK();
    }

    Status read_next(std::shared_ptr<arrow::RecordBatch> &batch) {
        ARROW_RETURN_NOT_OK(read_in_group(batch));
        rows_left -= batch ? batch->num_rows() : 0;
        if (batch ? rows_left < 0 : rows_left > 0)
            return Status::Invalid("a column does not have as many rows as the footer says");
        if (!batch)
            return Status::OK();
        for (const auto &[field, value] : constants) {
            ARROW_ASSIGN_OR_RAISE(const auto column,
                                  arrow::MakeArrayFromScalar(*value, batch->num_rows()));
            ARROW_ASSIGN_OR_RAISE(batch, batch->AddColumn(batch->num_columns(), field, column));
        }
        return batch->Validate();
    }

    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::unique_ptr<arrow::RecordBatchReader> batches;
    std::shared_ptr<arrow::Schema> all;
    std::vector<std::pair<std::shared_ptr<arrow::Field>, std::shared_ptr<arrow::Scalar>>> constants;
    std::vector<int> leaves;
    int next_group = 0, end_group = 0;
    int64_t rows_left = 0;
};

bool read_groups(const wm__parquet_file *file, wm__parquet_source source,
                 const wm__parquet_reading *how, ArrowArrayStream *stream, char *error) {
    return succeeds(error, [&] {
        auto rows = std::make_shared<Rows>();
        ARROW_RETURN_NOT_OK(rows->open(*file, source, *how));
        return arrow::ExportRecordBatchReader(rows, stream);
    });
}

// ---- Writing ----

Status put(wm__parquet_sink sink, const uint8_t *bytes, int64_t size) {
    return sink.write(sink.context, (const char *)bytes, size)
               ? Status::OK()
               : Status::OutOfMemory("out of host memory");
}

void extend(wm__parquet_footer **footer, const wm__parquet_footer &more) {
    if (!*footer)
        *footer = new wm__parquet_footer{{}, more.properties};
    for (const auto &[metadata, shift] : more.pieces)
        (*footer)->pieces.emplace_back(metadata, (*footer)->bytes + shift);
    (*footer)->bytes += more.bytes;
}

// Passes on a file's row groups, without the mark before them or the footer after them.
class GroupStream : public arrow::io::OutputStream {
  public:
    explicit GroupStream(wm__parquet_sink sink) : sink(sink) {}

    Status Close() override { return Status::OK(); }
    bool closed() const override { return false; }
    Result<int64_t> Tell() const override { return position; }

    Status Write(const void *bytes, int64_t size) override {
        const int64_t skipped =
            is_at_footer ? size : std::clamp<int64_t>(magic_bytes - position, 0, size);
        position += size;
        passed += size - skipped;
        return put(sink, (const uint8_t *)bytes + skipped, size - skipped);
    }

    bool is_at_footer = false;
    int64_t passed = 0;

  private:
    wm__parquet_sink sink;
    int64_t position = 0;
};

int64_t count_group_bytes(const parquet::FileMetaData &metadata) {
    int64_t bytes = 0;
    for (int i = 0; i < metadata.num_row_groups(); i++)
        bytes += metadata.RowGroup(i)->total_compressed_size();
    return bytes;
}

Result<std::shared_ptr<parquet::WriterProperties>>
choose_properties(const arrow::RecordBatch &batch, const char *codec) {
    ARROW_ASSIGN_OR_RAISE(
        const auto compression,
        arrow::util::Codec::GetCompressionType(strcmp(codec, "lz4") == 0 ? "lz4_raw" : codec));
    // A page ends only after so many rows, which for documents must be few.
    constexpr int64_t usual_bytes = 128 << 10;
    const int64_t row_bytes = arrow::util::TotalBufferSize(batch) / (batch.num_rows() + 1) + 1;
    const int64_t rows =
        std::clamp<int64_t>(usual_bytes / row_bytes, 1, parquet::DEFAULT_WRITE_BATCH_SIZE);
    // An index of pages would have offsets of its own to move.
    return parquet::WriterProperties::Builder()
        .compression(compression)
        ->write_batch_size(rows)
        ->enable_page_checksum()
        ->disable_write_page_index()
        ->build();
}

bool encode(ArrowSchema *schema, ArrowArray *array, const char *codec, wm__parquet_sink sink,
            wm__parquet_footer **footer, char *error) {
    return succeeds(error, [&] {
        ARROW_ASSIGN_OR_RAISE(const auto batch, arrow::ImportRecordBatch(array, schema));
        ARROW_ASSIGN_OR_RAISE(const auto properties, choose_properties(*batch, codec));
        const auto groups = std::make_shared<GroupStream>(sink);
        ARROW_ASSIGN_OR_RAISE(
            const auto writer,
            parquet::arrow::FileWriter::Open(
                *batch->schema(), arrow::default_memory_pool(), groups, properties,
                parquet::ArrowWriterProperties::Builder().store_schema()->build()));
        ARROW_ASSIGN_OR_RAISE(const auto table, arrow::Table::FromRecordBatches({batch}));
        if (batch->num_rows())
            ARROW_RETURN_NOT_OK(writer->WriteTable(*table));
        groups->is_at_footer = true;
        ARROW_RETURN_NOT_OK(writer->Close());
        if (groups->passed != count_group_bytes(*writer->metadata()))
            return Status::Invalid("this version of Arrow lays out a file in an unknown way");
        extend(footer, {{{writer->metadata(), 0}}, properties, groups->passed});
        return Status::OK();
    });
}

bool join(wm__parquet_footer **footer, const wm__parquet_footer *more, char *error) {
    return succeeds(error, [&] {
        extend(footer, *more);
        return Status::OK();
    });
}

void move_column(const parquet::ColumnChunkMetaData &from, int64_t shift,
                 parquet::ColumnChunkMetaDataBuilder *to) {
    std::map<parquet::Encoding::type, int32_t> dictionary_pages, data_pages;
    for (const auto &pages : from.encoding_stats())
        (pages.page_type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages
                                                               : data_pages)[pages.encoding] +=
            pages.count;
    if (const auto statistics = from.is_stats_set() ? from.statistics() : nullptr) {
        auto encoded = statistics->Encode();
        encoded.set_is_signed(statistics->descr()->sort_order() == parquet::SortOrder::SIGNED);
        to->SetStatistics(encoded);
    }
    const bool has_dictionary = from.has_dictionary_page();
    to->Finish(from.num_values(), has_dictionary ? from.dictionary_page_offset() + shift : 0, -1,
               from.data_page_offset() + shift, from.total_compressed_size(),
               from.total_uncompressed_size(), has_dictionary,
               has_dictionary && data_pages.size() > 1, dictionary_pages, data_pages);
}

bool write_footer(const wm__parquet_footer *footer, wm__parquet_sink sink, char *error) {
    return succeeds(error, [&] {
        const parquet::FileMetaData &first = *footer->pieces.front().first;
        const auto builder = parquet::FileMetaDataBuilder::Make(first.schema(), footer->properties);
        for (const auto &[metadata, shift] : footer->pieces) {
            for (int i = 0; i < metadata->num_row_groups(); i++) {
                const auto from = metadata->RowGroup(i);
                parquet::RowGroupMetaDataBuilder *to = builder->AppendRowGroup();
                to->set_num_rows(from->num_rows());
                for (int column = 0; column < from->num_columns(); column++)
                    move_column(*from->ColumnChunk(column), shift, to->NextColumnChunk());
                to->Finish(from->total_byte_size());
            }
        }
        ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::io::BufferOutputStream::Create());
        parquet::WriteFileMetaData(*builder->Finish(first.key_value_metadata()), stream.get());
        ARROW_ASSIGN_OR_RAISE(const auto bytes, stream->Finish());
        return put(sink, bytes->data(), bytes->size());
    });
}

} // namespace

extern "C" __attribute__((visibility("default"))) const wm__parquet_plugin wm__parquet = {
    open_file,
    [](wm__parquet_file *file) { delete file; },
    [](const wm__parquet_file *file) { return (int)file->groups.size(); },
    [](const wm__parquet_file *file, int index) { return file->groups[index]; },
    read_groups,
    encode,
    join,
    write_footer,
    [](wm__parquet_footer *footer) { delete footer; }};
