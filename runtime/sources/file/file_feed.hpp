#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "formats/change_stream.hpp"
#include "sources/file/file_mark.hpp"
#include "sources/file/record_reader.hpp"

namespace rh {

/// Feeds one file after another into one stream of changes.
class FileFeed final : private Input {
public:
    FileFeed(const SourceConfig& config, const Limits& limits, Catalog& catalog);

    /// Takes up the sequence and the state of the stream at a bookmark.
    void resume(const FileBookmark& from);

    /// The mark for a file that is new.
    [[nodiscard]] FileMark next_mark() const { return {last_serial_ + 1, stream_.sequence()}; }
    /// Goes on with `reader` from where it stands.
    void take_from(std::unique_ptr<RecordReader> reader, std::string part, FileMark mark);

    /// Fills `batch`. True where it has taken every whole record that is there for now.
    bool pump(Batch& batch, std::chrono::milliseconds wait);

    /// After `pump` gave true: ends the file's input. False where the file stops short; where that cuts off a change
    /// a fatal rejection says so. With `may_split` a transaction that lacks its commit mark ends with the file.
    bool finish(bool may_split);
    /// After `pump` gave true, for a file that is left for another: what is unfinished will stay so.
    void abandon();

    ChangeStream& stream() { return stream_; }
    RecordReader& reader() { return *reader_; }
    [[nodiscard]] const FileMark& mark() const { return mark_; }

private:
    InputPlace settled() override { return reader_->settled(); }
    [[nodiscard]] std::optional<Failure> shortfall() const;

    ChangeStream stream_;
    std::unique_ptr<RecordReader> reader_;
    FileMark mark_;
    std::uint64_t last_serial_ = 0;
};

}  // namespace rh
