#include "apply/triggers/trigger_text.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "support/text.hpp"

namespace rh {
namespace {

bool is_space(unsigned char letter) {
    return std::isspace(letter) != 0;
}

bool is_in_word(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
}

/// Names, with their dots and without their quotes, and single signs. Comments are left out, and a string is one sign.
class Words {
public:
    explicit Words(std::string_view body) {
        const std::string text = lower(body);
        const auto past = [&](std::string_view end, std::size_t from) {
            const std::size_t found = text.find(end, from);
            return found == std::string::npos ? text.size() : found + end.size();
        };
        for (std::size_t at = 0; at < text.size();) {
            if (text.compare(at, 2, "--") == 0) {
                at = past("\n", at);
            } else if (text.compare(at, 2, "/*") == 0) {
                at = past("*/", at + 2);
            } else if (text[at] == '\'') {
                const bool has_escapes = at > 0 && text[at - 1] == 'e' && words_.back() == "e";
                for (++at; at < text.size() && text[at] != '\''; ++at) {
                    if (has_escapes && text[at] == '\\') ++at;
                }
                ++at;
                words_.emplace_back("'");
            } else if (is_in_word(text[at]) || text[at] == '"') {
                std::string& name = words_.emplace_back();
                for (bool is_quoted = false; at < text.size(); ++at) {
                    if (text[at] == '"') {
                        is_quoted = !is_quoted;
                    } else if (is_quoted || is_in_word(text[at]) || text[at] == '.') {
                        name += text[at];
                    } else {
                        break;
                    }
                }
            } else {
                if (!is_space(text[at])) words_.emplace_back(1, text[at]);
                ++at;
            }
        }
    }

    [[nodiscard]] std::size_t size() const { return words_.size(); }
    /// Empty beyond either end.
    std::string_view operator[](std::size_t at) const { return at < size() ? words_[at] : std::string_view(); }
    [[nodiscard]] bool is(std::size_t at, std::initializer_list<std::string_view> choices) const {
        return std::find(choices.begin(), choices.end(), (*this)[at]) != choices.end();
    }

private:
    std::vector<std::string> words_;
};

bool is_assigned(const Words& words, std::size_t at) {
    if (words[at + 1] == ":" && words[at + 2] == "=") return true;
    if (words.is(at + 1, {"=", "["}) && words.is(at - 1, {";", "begin", "then", "else", "loop"})) return true;
    while (words[at - 1] == ",") at -= 2;
    return words.is(at - 1, {"into", "strict"});
}

}  // namespace

bool mentions(const std::string& text, const std::string& name) {
    const auto goes_on = [&](std::size_t at) { return at < text.size() && is_in_word(text[at]); };
    for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
        if ((at == 0 || !goes_on(at - 1)) && !goes_on(at + name.size())) return true;
    }
    return false;
}

bool equal_ignoring_space(std::string_view a, std::string_view b) {
    const auto packed = [](std::string_view text) {
        std::string rest(text);
        std::erase_if(rest, is_space);
        return rest;
    };
    return a == b || packed(a) == packed(b);
}

ColumnUse column_use_of(const Reaction& trigger) {
    ColumnUse use;
    bool reads_whole_row = false;
    if (trigger.language == "plpgsql") {
        const Words words(trigger.body);
        for (std::size_t at = 0; at < words.size(); ++at) {
            const std::string_view word = words[at];
            if (words[at - 1] == "return") {
                use.may_set_others |= !words.is(at, {"new", "old", "null", "coalesce"});
            } else if (words.is(at, {"new", "new."})) {
                const bool is_compared = words.is(at + 1, {"is"}) || words.is(at + 2, {"is"}) ||
                                         words[at - 2] == "distinct" || words[at - 2] == "coalesce";
                reads_whole_row |= !is_compared;
                use.may_set_others |= is_assigned(words, at);
            } else if (word.starts_with("new.") && is_assigned(words, at)) {
                use.set.emplace(word.substr(4, word.find('.', 4) - 4));
            }
        }
    } else if (trigger.body.starts_with("tsvector_update_trigger") || trigger.body == "moddatetime") {
        if (!trigger.arguments.empty()) use.set.insert(lower(trigger.arguments.front()));
    } else {
        use.may_set_others = true;
    }
    const std::string text = lower(trigger.body + " " + join(trigger.arguments));
    for (const std::string& column : trigger.settable_columns) {
        std::string name = lower(column);
        if (reads_whole_row || mentions(text, name)) use.read.insert(std::move(name));
    }
    return use;
}

std::set<std::string> tables_written_by(const Reaction& reaction) {
    const Words words(reaction.body);
    std::set<std::string> tables;
    for (std::size_t at = 0; at < words.size(); ++at) {
        const bool has_two_words = (words.is(at, {"insert", "merge"}) && words[at + 1] == "into") ||
                                   (words[at] == "delete" && words[at + 1] == "from");
        if (!has_two_words && !words.is(at, {"update", "truncate"})) continue;
        std::size_t name = at + (has_two_words ? 2 : 1);
        while (words.is(name, {"only", "table"})) ++name;
        // The word is also in `FOR UPDATE`, `DO UPDATE SET` and `ON UPDATE`.
        const bool sets = words[name + 1] == "set" || words[name + 2] == "set" || words[name + 3] == "set";
        if (words[at] == "update" && (!sets || words[name] == "set")) continue;
        if (!words[name].empty() && is_in_word(words[name].front())) tables.emplace(words[name]);
    }
    return tables;
}

}  // namespace rh
