#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "model/batch.hpp"
#include "sources/common/input_file.hpp"
#include "sources/file/driver.hpp"

namespace rh {

/// Carries out a source's `on_success`. It touches a file only while that is just what was read.
class Disposal {
public:
    explicit Disposal(const FileSettings& files) : action_(files.on_success), folder_(files.move_to) {}

    /// On the reading thread, for a file that was read to its end, before its last boundary is handed over.
    void expect(std::uint64_t serial, const InputFile& file);
    /// On the applying thread.
    void acknowledge(const Bookmark& bookmark);
    /// For a file that every target has taken whole, unless its acknowledgement is still to come.
    void catch_up(std::uint64_t serial, const InputFile& file);

private:
    void dispose(const std::string& path, const FileStamp& stamp) const;
    void move(const std::string& path) const;

    OnSuccess action_;
    std::string folder_;
    std::mutex mutex_;
    std::map<std::uint64_t, std::pair<std::string, FileStamp>> expected_;
};

}  // namespace rh
