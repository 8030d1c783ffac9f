#pragma once

#include <algorithm>
#include <limits>

#include "apply/runtime.hpp"

namespace rh {

/// Decides where a burst ends. An automatic one doubles in size while there is a backlog.
class BurstSizer {
public:
    BurstSizer(const BurstConfig& config, bool target_keeps_dead_rows)
        : config_(config), most_updates_(target_keeps_dead_rows ? most_dead_rows : unlimited) {}

    void begin() { began_ = Clock::now(); }
    void add_update() { ++updates_; }
    /// An exit's statement tends to replace the same few rows, and walks past all their dead versions each time.
    void add_statements(std::uint64_t count) { updates_ += count * updates_like_a_statement; }
    void add_transaction(const Boundary& boundary) {
        records_ += boundary.records;
        if (boundary.records > 0) (boundary.chunk == Chunk::None ? has_streamed_ : has_loaded_) = true;
        ended_on_commit_mark_ = boundary.is_commit_mark;
    }

    [[nodiscard]] bool has_room_after(std::uint64_t more_records) const {
        return records_ + more_records < (has_loaded_ ? std::min(size_, load_size_) : size_);
    }
    /// Whether an automatic burst should end short of its size.
    [[nodiscard]] bool is_overdue() {
        if (config_.unit != BurstConfig::Unit::Auto) return false;
        if (updates_ >= most_updates_) return true;
        if (records_ >= clock_stride && records_ < next_look_ && config_.rate == 0) return false;
        next_look_ = records_ + clock_stride;
        return age() >= (has_loaded_ && has_streamed_ ? longest_mixed_burst : longest_auto_burst);
    }
    [[nodiscard]] Clock::duration age() const { return Clock::now() - began_; }
    /// How long this burst waits for more on a dry source.
    [[nodiscard]] Duration latency() const {
        return config_.latency.value_or(ended_on_commit_mark_ ? Duration() : default_latency);
    }

    void end() {
        if (config_.unit == BurstConfig::Unit::Auto && records_ >= size_)
            size_ = std::min(size_ * 2, largest_auto_size);
        if (config_.unit == BurstConfig::Unit::Auto && has_loaded_) fit_load_size();
        records_ = updates_ = next_look_ = 0;
        has_loaded_ = has_streamed_ = false;
    }
    /// The source has run dry, so there is no backlog to make large bursts for.
    void shrink() { size_ = first_size(); }

private:
    static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();
    static constexpr std::uint64_t first_auto_size = 4'096;
    static constexpr std::uint64_t largest_auto_size = 131'072;
    static constexpr std::uint64_t most_dead_rows = 40'000;
    static constexpr std::uint64_t updates_like_a_statement = 4;
    static constexpr std::uint64_t clock_stride = 64;
    /// Under slow exits a crash then costs little, and others get the write lock.
    static constexpr Duration longest_auto_burst{1'000};
    /// A streamed change should not wait long for the rows of a load.
    static constexpr Duration longest_mixed_burst{250};
    static constexpr Duration usual_load_burst{500};
    static constexpr std::uint64_t first_load_size = 1'024;
    static constexpr Duration default_latency{200};

    /// A slow target does its work only at the commit, which `is_overdue` cannot foresee.
    void fit_load_size() {
        const double factor = usual_load_burst / std::chrono::duration<double>(age());
        if (records_ < load_size_ && factor >= 1) return;
        const double fitting = static_cast<double>(records_) * std::min(factor, 4.0);
        load_size_ = std::clamp(static_cast<std::uint64_t>(fitting), clock_stride, largest_auto_size);
    }

    [[nodiscard]] std::uint64_t first_size() const {
        if (config_.unit == BurstConfig::Unit::All) return unlimited;
        return config_.unit == BurstConfig::Unit::Exact ? config_.fetch_unit : first_auto_size;
    }

    const BurstConfig& config_;
    std::uint64_t most_updates_;
    std::uint64_t size_ = first_size();
    std::uint64_t load_size_ = config_.unit == BurstConfig::Unit::Auto ? first_load_size : unlimited;
    std::uint64_t records_ = 0;
    std::uint64_t updates_ = 0;
    std::uint64_t next_look_ = 0;
    bool has_loaded_ = false;
    bool has_streamed_ = false;
    bool ended_on_commit_mark_ = false;
    Clock::time_point began_;
};

}  // namespace rh
