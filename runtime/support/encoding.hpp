#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rh {

/// What the first bytes of a file say about its encoding.
struct EncodingSign {
    std::string_view name;      ///< `UTF-8`, `UTF-16LE` and so on; empty where they say nothing.
    std::size_t mark_size = 0;  ///< Bytes of a byte order mark.
};

/// Goes by a byte order mark, or else by the zero bytes that UTF-16 gives to ASCII.
EncodingSign detect_encoding(std::string_view head);

bool is_known_encoding(const std::string& name);

/// Turns text of another encoding into UTF-8, a piece at a time.
class Transcoder {
public:
    /// Throws a usage error for a name that iconv does not know.
    explicit Transcoder(const std::string& encoding);
    ~Transcoder();
    Transcoder(const Transcoder&) = delete;
    Transcoder& operator=(const Transcoder&) = delete;

    /// Appends to `out`. A character that the piece cuts in two is finished by the next piece. False at bytes that
    /// are no character: `out` then holds all that came before them.
    bool convert(std::string_view piece, std::string& out);

    /// Ends the text. False where it stops inside a character.
    bool finish(std::string& out);

private:
    void* converter_;
    std::string pending_;
};

}  // namespace rh
