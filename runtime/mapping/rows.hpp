#pragma once

#include <vector>

#include "mapping/mapping.hpp"

namespace rh {

/// The steps that the mappings are made of: finding, creating, changing and removing the row that an image means.
class Rows {
public:
    explicit Rows(const MappingParts& parts);

    /// The key of `image`, or with no key all that the source gave of it. It lasts until the next call.
    Row match(Row image);
    [[nodiscard]] bool same_key(Row a, Row b) const;

    bool find(Row image, MutableRow out, Arena& arena);
    void create(const Write& write);
    /// These are false where no row matches.
    bool update(Row image, Row values);
    bool remove(Row image);
    /// True where it had to create the row.
    bool upsert(const Write& write);
    /// Removes all rows, or only those with this rule's constants where they set its rows apart.
    void remove_own();

    /// Refuses to make a row out of an image that lacks values which the source has.
    void require_whole(const Write& write) const;
    [[noreturn]] void fail_missing(Row image);

    [[nodiscard]] bool is_atomic() const { return key_.empty() || key_is_enforced_; }

private:
    Row match_whole_image(Row image);
    [[nodiscard]] Reach reach() const;
    bool is_one(std::uint64_t rows);
    [[noreturn]] void fail_on_match(const char* code, std::string cause, std::string advice) const;

    const TableRule& rule_;
    const ImageMapper& images_;
    const std::vector<std::size_t>& key_;
    TargetTable& table_;
    Sharing sharing_;
    bool key_is_enforced_;
    std::vector<Value> match_;
};

}  // namespace rh
