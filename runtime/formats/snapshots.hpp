#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "formats/decoder.hpp"
#include "support/json_writer.hpp"

namespace rh {

/// The tables whose snapshot has begun and not ended.
class Snapshots {
public:
    struct Open {
        std::string schema;
        std::string table;
        SnapshotMark opened_by = SnapshotMark::Row;
        std::uint64_t rows = 0;
        bool is_running = false;  ///< The last change was its row.
    };

    /// What to do around one change.
    struct Step {
        std::vector<Open> end_before;
        bool begins = false;
        std::uint64_t record_number = 0;
        std::vector<Open> end_after;
    };

    [[nodiscard]] bool empty() const { return open_.empty(); }

    /// Must see every change that takes a sequence number. One that is left out or of no table ends nothing.
    Step follow(const Event& event, bool is_left_out);

    /// Whether one is open that nothing but the end of the input may end.
    [[nodiscard]] bool has_unmarked() const;
    std::vector<Open> end_unmarked();

    /// Whether `save` would give other text than when this was last asked.
    bool take_changed() { return std::exchange(is_changed_, false); }

    /// A running snapshot's rows are told by their distance from `sequence`, so that the text stays
    /// the same from row to row.
    [[nodiscard]] std::vector<JsonObject> save(std::uint64_t sequence) const;
    void load(const Json& saved, std::uint64_t sequence);

private:
    template <class Predicate>
    std::vector<Open> take_where(Predicate ends);
    void set_running(const Open* running);

    std::vector<Open> open_;
    bool is_changed_ = false;
};

}  // namespace rh
