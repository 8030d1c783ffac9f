#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ports/target.hpp"

namespace rh::state {

enum class ErrorState { Held, Waiting, Replayed, Discarded };
std::string_view name_of(ErrorState state);

/// What a held change keeps others from, as hashes.
struct HeldKey {
    std::uint64_t table = 0;  ///< Of the source and target names; 0 where the table cannot be told.
    std::uint64_t shape = 0;  ///< Of the key's column names; 0 for a claim on the whole table.
    std::uint64_t old_key = 0;
    std::uint64_t new_key = 0;
};

struct ErrorRow {
    std::uint64_t id = 0;
    std::string table_name;
    std::string target_table;
    std::string operation;
    std::string position;
    std::string code;
    std::string message;
    ErrorState state = ErrorState::Held;
    std::string failed_at;
    std::uint64_t unit = 0;  ///< Shared by the changes of a source transaction that is held whole; else 0.
    HeldKey held_key;
    std::string payload;  ///< The stored change, sealed; erased once it is replayed or discarded.

    [[nodiscard]] bool is_open() const { return state == ErrorState::Held || state == ErrorState::Waiting; }
};

/// One subscription's rows of `rowhook_errors`. Where the table is missing it reads as empty.
class ErrorTable {
public:
    static constexpr const char* name = "rowhook_errors";
    static void create(Target& target);

    ErrorTable(Target& target, std::string subscription);

    void add(const ErrorRow& row);
    /// Stores the state, the code and the message.
    void update(const ErrorRow& row);

    /// At most `limit` rows with an id above `after`, in order.
    std::vector<ErrorRow> page(std::uint64_t after, std::uint64_t limit, bool open_only);
    std::optional<ErrorRow> find(std::uint64_t id);
    std::uint64_t count(ErrorState state);
    /// The claims of the held and the waiting.
    void scan_held_keys(const std::function<void(const HeldKey&)>& take);
    /// Their positions, and the units that they have.
    void scan_positions(const std::function<void(std::string_view)>& take);
    std::set<std::uint64_t> open_units(std::uint64_t after);

private:
    /// The table with its first columns alone, so that no payload is read.
    std::unique_ptr<TargetTable> open_up_to(std::size_t last_column);

    Target& target_;
    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
};

}  // namespace rh::state
