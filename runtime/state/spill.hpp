#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/value.hpp"
#include "support/files/temporary_file.hpp"

namespace rh {

/// Records that are too many for memory. Past one buffer they go to a temporary file.
class Spill {
public:
    Spill() = default;
    explicit Spill(std::size_t most_in_memory) : most_in_memory_(most_in_memory) {}

    /// These return the record's place, which is never 0 and grows with each record.
    std::uint64_t add(std::string_view record);
    std::uint64_t add(Row values, std::uint64_t number);

    /// The place of the next record.
    [[nodiscard]] std::uint64_t end() const { return flushed_ + used_; }
    /// Returns the place of the one after it.
    std::uint64_t read(std::uint64_t place, std::string& record) const;
    /// Forgets all records, and keeps its buffer.
    void clear() noexcept;

private:
    template <class Write>
    std::uint64_t add_record(std::size_t most_bytes, Write write);
    void flush();
    void copy(std::uint64_t place, void* out, std::size_t size) const;

    std::size_t most_in_memory_ = std::size_t{256} * 1024;
    std::unique_ptr<TemporaryFile> file_;
    std::uint64_t flushed_ = 0;
    std::vector<char> buffer_;
    std::size_t used_ = 1;
};

/// A row that has been read back, with the number that was stored beside it.
class SpiltRow {
public:
    SpiltRow() = default;
    SpiltRow(const SpiltRow&) = delete;
    SpiltRow& operator=(const SpiltRow&) = delete;

    /// The values last until the next call.
    MutableRow read(const Spill& spill, std::uint64_t place);
    [[nodiscard]] std::uint64_t number() const { return number_; }
    [[nodiscard]] std::uint64_t next_place() const { return next_place_; }

private:
    std::string record_;
    std::vector<Value> values_;
    std::uint64_t number_ = 0;
    std::uint64_t next_place_ = 0;
};

}  // namespace rh
