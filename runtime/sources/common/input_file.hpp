#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "support/posix_file.hpp"

namespace rh {

/// The bytes of a file, a pipe or standard input (`-`), unpacked where they are gzip.
class InputFile {
public:
    /// With `outlast_writers` a named pipe never ends.
    explicit InputFile(std::string path, bool outlast_writers = false);
    ~InputFile();

    /// 0 where there is nothing for now. Only a pipe is waited for. A file that grows can be read on after its end.
    std::size_t read(char* out, std::size_t room, std::chrono::milliseconds wait);

    /// After a `read` of 0: whether that was the end, and not a pipe's pause.
    [[nodiscard]] bool is_at_end() const { return is_at_end_; }
    /// Whether the bytes so far stop inside a gzip member.
    [[nodiscard]] bool is_cut() const;
    [[nodiscard]] bool is_packed() const { return inflater_ != nullptr; }
    /// Whether the last bytes that were read are still there.
    [[nodiscard]] bool is_intact() const;

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] FileStamp stamp() const { return stamp_of(file_); }
    /// As they are in the file, so before unpacking.
    [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
    /// Whether every byte of a regular file has been read.
    [[nodiscard]] bool is_read_to(std::uint64_t size) const { return bytes_read_ == size; }

private:
    struct Inflater;

    std::size_t read_raw(char* out, std::size_t room, std::chrono::milliseconds wait);
    bool read_pending(std::chrono::milliseconds wait);
    std::size_t unpack(char* out, std::size_t room, std::chrono::milliseconds wait);

    std::string path_;
    Descriptor file_;
    bool is_regular_;
    bool is_sniffed_ = false;
    bool is_at_end_ = false;
    std::uint64_t bytes_read_ = 0;
    std::string tail_;     ///< The last raw bytes.
    std::string pending_;  ///< Raw bytes that are not yet handed on.
    std::size_t pending_used_ = 0;
    std::unique_ptr<Inflater> inflater_;
};

}  // namespace rh
