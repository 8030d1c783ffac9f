#pragma once

#include <chrono>
#include <vector>

#include "model/load_progress.hpp"
#include "ports/source.hpp"

namespace rh {

/// Makes the changes of a load, whatever its rows come from: a first load, an added table and a refresh alike. Each
/// table's begin and clear come first, children before parents, and then each table's rows and end.
class Loader {
public:
    struct Table {
        RefreshRows* rows = nullptr;
        bool is_cleared = true;
        /// The rows that an earlier run has committed. With any, the table has had its begin and its clear.
        std::uint64_t rows_before = 0;
    };

    /// `tables` have their parents first. `salt` keeps the ids of the steps apart from those of another load.
    Loader(std::vector<Table> tables, std::uint64_t salt) : tables_(std::move(tables)), salt_(salt) {}

    /// Adds the next changes, with no boundary, and sets the batch's `load`. False once it has added the last.
    bool read(Batch& batch);
    /// The index of the table that the last `read` was about.
    [[nodiscard]] std::size_t current() const { return current_; }

private:
    void add_step(Batch& batch, const Table& table, Operation operation) const;
    [[nodiscard]] LoadProgress progress() const;

    std::vector<Table> tables_;
    std::uint64_t salt_;
    bool has_cleared_ = false;
    std::size_t current_ = 0;
    std::size_t finished_ = 0;
    std::uint64_t rows_ = 0;  ///< Of the current table, in this run.
    std::chrono::steady_clock::time_point began_;
};

}  // namespace rh
