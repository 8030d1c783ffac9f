#pragma once

#include <chrono>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "model/batch.hpp"
#include "ports/target.hpp"

namespace rh::state {

/// `rowhook_bookmarks`: one row for each part of a subscription's source.
class BookmarkTable {
public:
    static void create(Target& target);

    BookmarkTable(Target& target, std::string subscription);

    /// Empty where the table is missing.
    std::vector<Bookmark> load();
    /// 0 where the part has no bookmark.
    std::uint64_t sequence_of(std::string_view its_part);
    std::set<std::string> parts_older_than(std::chrono::microseconds age);

    /// Replaces `former`, which is null for a new part. Where the stored row is not `former`, someone else has moved
    /// or claimed it: that throws the transient fault RHAGAIN, so that nothing is applied twice.
    void save(const Bookmark& bookmark, const Bookmark* former);

    /// When a bookmark that covers a change was last saved, in microseconds from 1970; 0 where there is none.
    std::int64_t last_saved_at();

    void remove(const std::string& its_part);
    void forget();

private:
    std::unique_ptr<TargetTable> table_;
    std::string subscription_;
};

}  // namespace rh::state
