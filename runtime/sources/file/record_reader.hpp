#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/change_stream.hpp"
#include "sources/common/input_file.hpp"
#include "sources/file/record_scanner.hpp"

struct XXH3_state_s;

namespace rh {

/// Cuts a file into JSON records, and keeps a hash of all the bytes before the last that was settled.
class RecordReader {
public:
    enum class Found {
        Line,    ///< A line that looks like a whole record. Settle it, or doubt it where it is not JSON.
        Record,  ///< Settle it, well-formed or not.
        Nothing,
    };

    RecordReader(std::string path, const Limits& limits, bool outlast_writers = false);
    ~RecordReader();

    /// Goes to a bookmark. False where the file does not start with the bytes that it was made from.
    bool skip_to(const Bookmark& bookmark);

    /// Throws for a record that is too large, and for a file that is not a sequence of records in UTF-8.
    Found next(std::chrono::milliseconds wait);
    /// The record that was found, with padding after it for the parser; after Nothing, what there is of the next.
    [[nodiscard]] std::string_view record() const { return {buffer_.data() + cursor_, length_}; }
    /// Where `record` starts, from 1.
    [[nodiscard]] std::uint64_t line() const { return lines_ + 1; }
    void settle();
    void doubt_line() { scan_until_ = base_ + cursor_ + length_; }

    InputPlace settled();

    [[nodiscard]] const InputFile& file() const { return file_; }
    /// As positions name it.
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    [[nodiscard]] std::string_view rest() const { return {buffer_.data() + cursor_, size_ - cursor_}; }
    bool fill(std::chrono::milliseconds wait);
    void hash_settled();
    bool skip_filler();
    void advance(std::size_t bytes);
    Found find(bool is_all);
    void check_start() const;
    [[noreturn]] void refuse(const char* code, std::string cause, std::string advice) const;

    InputFile file_;
    std::string name_;
    std::uint64_t most_bytes_;
    std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> hash_;

    // hashed_ <= settled_ <= cursor_ <= size_, as indexes of the buffer, which starts at the offset base_.
    std::vector<char> buffer_;
    std::uint64_t base_ = 0;
    std::size_t hashed_ = 0;
    std::size_t settled_ = 0;
    std::size_t cursor_ = 0;
    std::size_t size_ = 0;
    std::uint64_t lines_ = 0;  ///< Before the cursor.
    std::uint64_t settled_lines_ = 0;

    std::size_t length_ = 0;
    bool is_scanned_ = false;  ///< The record at hand came from the scanner.
    bool has_records_ = false;
    std::uint64_t scan_until_ = 0;  ///< Up to this offset a line is not taken for a record.
    RecordScanner scanner_;
};

}  // namespace rh
