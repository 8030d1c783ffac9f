#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/target_config.hpp"

namespace rh::sql {

struct Token {
    enum class Kind { Blank, Word, Quoted, Symbol };  ///< A comment is Blank.

    Kind kind = Kind::Blank;
    std::string_view text;

    /// Whether it is this word or symbol, in any letter case.
    [[nodiscard]] bool is(std::string_view word) const;
};

/// Cuts SQL as the database does, so that nothing inside a literal, a quoted name or a comment is taken for code.
std::vector<Token> tokenize(std::string_view sql, TargetKind dialect);

/// The statements of a script, without their semicolons and leaving out empty ones.
std::vector<std::string_view> split_statements(std::string_view script, TargetKind dialect);

bool has_word(std::string_view sql, std::string_view word, TargetKind dialect);

std::string quote_name(std::string_view name, TargetKind dialect);
/// `"a", "b"`.
std::string quote_names(const std::vector<std::string>& names, TargetKind dialect);
/// The mark of a parameter, counted from 1.
std::string placeholder(std::size_t number, TargetKind dialect);

}  // namespace rh::sql
