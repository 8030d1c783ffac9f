// Reads a condition that is written like a WHERE clause.
#include <algorithm>
#include <cctype>

#include "names.hpp"
#include "predicates.hpp"

namespace stock {
namespace {

constexpr int deepest_nesting = 200;

struct Token {
    enum class Kind { end, word, quoted_name, constant, symbol };

    Kind kind = Kind::end;
    std::string text;
    std::size_t at = 0;
};

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_in_word(char c) {
    const auto byte = static_cast<unsigned char>(c);
    return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_' || c == '$';
}

class Parser {
public:
    Parser(const rowhook::Setup& setup, const rowhook::Param& place, std::vector<Input>& inputs)
        : setup_(setup), place_(place), text_(place.as<std::string>()), inputs_(inputs) {
        advance();
    }

    PredicatePointer whole() {
        PredicatePointer result = alternatives(0);
        if (token_.kind != Token::Kind::end) refuse("`and`, `or` or the end");
        return result;
    }

private:
    PredicatePointer alternatives(int depth) {
        std::vector<PredicatePointer> choices;
        do {
            std::vector<PredicatePointer> parts;
            do parts.push_back(term(depth));
            while (take("and"));
            choices.push_back(all_of(std::move(parts)));
        } while (take("or"));
        return any_of(std::move(choices));
    }

    PredicatePointer term(int depth) {
        if (depth > deepest_nesting) place_.refuse("is nested too deeply");
        if (take("not")) return negation(term(depth + 1));
        if (!take("(")) return about(column());
        PredicatePointer inner = alternatives(depth + 1);
        expect(")");
        return inner;
    }

    PredicatePointer about(const Input& input) {
        if (token_.kind == Token::Kind::symbol) {
            if (const std::optional<Relation> relation = relation_of(token_.text)) {
                advance();
                return against_operand(input, *relation);
            }
        }
        if (take("is")) return take("not") ? negation(state(input)) : state(input);
        if (take("not")) return negation(membership(input));
        const bool stands_alone = token_.kind == Token::Kind::end || is("and") || is("or") || is(")");
        if (stands_alone && input.column().type() == rowhook::Type::boolean) {
            return comparison(place_, input, equals, "true");
        }
        return membership(input);
    }

    /// What follows `is`.
    PredicatePointer state(const Input& input) {
        if (take("null")) return null_test(input);
        if (!is("true") && !is("false")) refuse("null, true or false");
        return all_of({negation(null_test(input)), against_operand(input, equals)});
    }

    PredicatePointer membership(const Input& input) {
        if (take("like")) {
            if (token_.kind != Token::Kind::constant) refuse("a pattern in single quotes");
            return like(input, advance().text);
        }
        if (take("between")) {
            PredicatePointer from = against_operand(input, *relation_of(">="));
            expect("and");
            return all_of({std::move(from), against_operand(input, *relation_of("<="))});
        }
        if (!take("in")) refuse("a comparison, `is`, `in`, `between` or `like`");
        expect("(");
        std::vector<PredicatePointer> choices;
        do choices.push_back(against_operand(input, equals));
        while (take(","));
        expect(")");
        return any_of(std::move(choices));
    }

    PredicatePointer against_operand(const Input& input, Relation relation) {
        if (is("null")) place_.refuse("compares with null, which never holds; write `is null` or `is not null`");
        if (token_.kind == Token::Kind::constant || is("true") || is("false")) {
            return comparison(place_, input, relation, advance().text);
        }
        if (token_.kind != Token::Kind::word && token_.kind != Token::Kind::quoted_name) refuse("a value");
        if (!setup_.source().find(token_.text) && !setup_.final().find(token_.text)) {
            place_.refuse("names " + token_.text + ", which is not a column; put text in single quotes, or " +
                          suggestion(token_.text, names_of(setup_.source())));
        }
        return comparison(place_, input, relation, column());
    }

    Input column() {
        if (token_.kind != Token::Kind::word && token_.kind != Token::Kind::quoted_name) refuse("a column");
        return inputs_.emplace_back(setup_, place_, advance().text, Input::From::source);
    }

    bool is(std::string_view word) const {
        return (token_.kind == Token::Kind::word || token_.kind == Token::Kind::symbol) && lower(token_.text) == word;
    }

    bool take(std::string_view word) {
        if (!is(word)) return false;
        advance();
        return true;
    }

    void expect(std::string_view word) {
        if (!take(word)) refuse("`" + std::string(word) + "`");
    }

    [[noreturn]] void refuse(const std::string& wanted) const {
        const std::string where = token_.kind == Token::Kind::end ? "its end" : "`" + text_.substr(token_.at, 30) + "`";
        place_.refuse("needs " + wanted + " at " + where);
    }

    /// Returns the token that it leaves.
    Token advance() { return std::exchange(token_, scan()); }

    Token scan() {
        const std::size_t start = at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
        if (at_ == text_.size()) return {};
        const char first = text_[at_++];
        if (first == '\'') return {Token::Kind::constant, quoted(first), start};
        if (first == '"') return {Token::Kind::quoted_name, quoted(first), start};

        Token::Kind kind = Token::Kind::symbol;
        if (is_digit(first) || first == '-' || first == '+' || first == '.') {
            kind = Token::Kind::constant;
            skip([](char c) { return is_in_word(c) || c == '.' || c == '-' || c == '+'; });
        } else if (is_in_word(first)) {
            kind = Token::Kind::word;
            skip(is_in_word);
        } else if (first != '(' && first != ')' && first != ',') {
            skip([](char c) { return c == '=' || c == '>'; });
        }
        return {kind, text_.substr(start, at_ - start), start};
    }

    void skip(bool (*belongs)(char)) {
        while (at_ < text_.size() && belongs(text_[at_])) ++at_;
    }

    /// A doubled mark stands for itself.
    std::string quoted(char mark) {
        std::string content;
        while (at_ < text_.size()) {
            const char c = text_[at_++];
            if (c == mark && text_[at_] != mark) return content;
            if (c == mark) ++at_;
            content += c;
        }
        place_.refuse(std::string("has a ") + mark + " that is never closed");
    }

    const rowhook::Setup& setup_;
    const rowhook::Param& place_;
    std::string text_;
    std::vector<Input>& inputs_;
    std::size_t at_ = 0;
    Token token_;
};

}  // namespace

PredicatePointer parse_where(const rowhook::Setup& setup, const rowhook::Param& text, std::vector<Input>& inputs) {
    return Parser(setup, text, inputs).whole();
}

}  // namespace stock
