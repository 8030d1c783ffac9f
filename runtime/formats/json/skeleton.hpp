#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json/json.hpp"

namespace rh {

/// All of a parsed record but its scalar values: the keys and the punctuation.
///
/// A stream repeats a few skeletons millions of times. A record that has a known one is well-formed if its scalars are,
/// so only those need to be read, which is several times quicker than parsing it.
class Skeleton {
public:
    /// `root` is what `text` was parsed into.
    Skeleton(std::string_view text, const Json& root);
    Skeleton(const Skeleton&) = delete;
    Skeleton& operator=(const Skeleton&) = delete;

    /// As `JsonParser::parse` gives it. Null where `text` differs, or has anything in it that is rare.
    const Json* fill(std::string_view text);

private:
    /// Where a value lies in the text that was learnt.
    struct Extent {
        std::uint32_t node = 0;
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
        bool varies = false;  ///< For a scalar: a record has had it otherwise.
    };
    /// What stands before a scalar that is read, or after the last.
    struct Gap {
        std::uint32_t offset = 0;
        std::uint32_t size = 0;
        Json* scalar = nullptr;
        const char* found_at = nullptr;
    };
    struct Spot {
        const Gap* gap = nullptr;
        std::uint32_t offset = 0;
    };
    struct Container {
        Json* node = nullptr;
        Spot begin;
        Spot end;
    };
    /// A way to read a record.
    struct Plan {
        std::vector<Json> nodes;
        std::vector<Gap> gaps;
        std::vector<Container> containers;
    };

    void find_extents(std::string_view text);
    void make_plan(Plan& plan, bool reads_all);
    bool follow(Plan& plan, std::string_view text);
    void learn_what_varies();
    const char* read_scalar(const char* next, const char* end, Json& node);
    const char* read_rare_string(const char* first, const char* end, Json& node);

    std::string text_;
    std::string keys_;
    std::vector<Json> learnt_;
    std::vector<Extent> scalars_;
    std::vector<Extent> containers_;
    Plan whole_;
    Plan quick_;  ///< Takes the scalars that have never varied as part of the gaps.
    std::string unescaped_;
    char* next_unescaped_ = nullptr;
};

/// The end of the JSON number that starts at `first`, or null. Something that is no digit must follow it.
inline const char* end_of_number(const char* first) {
    const auto after_digits = [](const char* next) {
        while (*next >= '0' && *next <= '9') ++next;
        return next;
    };
    const char* start = first + (*first == '-' ? 1 : 0);
    const char* next = after_digits(start);
    if (next == start || (*start == '0' && next > start + 1)) return nullptr;
    if (*next == '.') {
        next = after_digits(start = next + 1);
        if (next == start) return nullptr;
    }
    if (*next == 'e' || *next == 'E') {
        next = after_digits(start = next + (next[1] == '+' || next[1] == '-' ? 2 : 1));
        if (next == start) return nullptr;
    }
    return next;
}

}  // namespace rh
