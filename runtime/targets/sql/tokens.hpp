#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace rh {
class SqlDialect;
}

namespace rh::sql {

struct Token {
    enum class Kind { Blank, Word, Quoted, Symbol };  ///< A comment is Blank.

    Kind kind = Kind::Blank;
    std::string_view text;

    /// Whether it is this word or symbol, in any letter case.
    [[nodiscard]] bool is(std::string_view word) const;
    [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> words) const;
};

/// Cuts SQL as the database does, so that nothing inside a literal, a quoted name or a comment is taken for code.
std::vector<Token> tokenize(std::string_view sql, const SqlDialect& dialect);

/// The statements of a script, without their semicolons and leaving out empty ones.
std::vector<std::string_view> split_statements(std::string_view script, const SqlDialect& dialect);

bool has_word(std::string_view sql, std::string_view word, const SqlDialect& dialect);

// For dialects. A token that is never closed runs to the end of `sql`.

bool is_word_byte(char c);
/// The token from the start of `sql` through the first `closer` at or after `from`.
Token token_through(Token::Kind kind, std::string_view sql, std::string_view closer, std::size_t from);
/// The literal or name whose quote is at `opening`. A doubled quote does not close it.
Token quoted_token(std::string_view sql, std::size_t opening, bool backslash_escapes);

}  // namespace rh::sql
