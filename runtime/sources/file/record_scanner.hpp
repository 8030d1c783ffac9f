#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace rh {

/// Finds the end of a record that is not simply one line: one that is pretty-printed, shares its line, or is broken.
/// A broken record ends where the next one plainly starts, so that it takes no good one with it.
class RecordScanner {
public:
    /// The length of the record at the start of `text`; nothing where more text is needed. A later call must bring the
    /// same text or more. `is_all` says that no more is there for now.
    std::optional<std::size_t> scan(std::string_view text, bool is_all);

private:
    enum class State { Open, Closed, Broken };

    void walk(std::string_view text);
    void take_token(char c, bool starts_line);

    State state_ = State::Open;
    std::size_t next_ = 0;
    std::string open_;  ///< The brackets that are open.
    char last_token_ = 0;
    bool is_in_string_ = false;
    bool is_escaped_ = false;
};

}  // namespace rh
