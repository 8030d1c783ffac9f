#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace rh {

struct ByteOrderMark {
    std::string_view bytes;     ///< Empty where there is none.
    std::string_view encoding;  ///< `UTF-8`, `UTF-16LE` and so on.
};

ByteOrderMark mark_at_start(std::string_view head);

/// Zero bytes choose this message, never an encoding.
constexpr const char* unmarked_utf16 = "the text has zero bytes, so it seems to be UTF-16 with no byte order mark";

bool is_known_encoding(const std::string& name);

/// Turns the bytes of a file into UTF-8, a piece at a time. A byte order mark names the encoding, or else the setting
/// does, or else it is UTF-8. That is passed on unchecked, since only the reader knows which row is at fault.
class TextDecoder {
public:
    /// `setting` can be empty. `advice` is for UTF-16 that neither it nor a mark names.
    TextDecoder(std::string path, std::string setting, const char* advice)
        : path_(std::move(path)), encoding_(std::move(setting)), advice_(advice) {}

    /// Appends to `out`. The first piece must hold the whole mark, and an empty one ends the text. False at bytes that
    /// are no character: `out` then holds all that came before them. Throws a usage error for unnamed UTF-16.
    bool decode(std::string_view piece, std::string& out);

    /// Empty where nothing has named it.
    [[nodiscard]] const std::string& encoding() const { return encoding_; }

private:
    void choose_encoding(std::string_view& head);

    std::string path_;
    std::string encoding_;
    const char* advice_;
    bool has_begun_ = false;
    std::shared_ptr<void> converter_;  ///< Null for UTF-8.
    std::string pending_;              ///< The start of a character that a piece has cut in two.
};

}  // namespace rh
