#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/words.hpp"
#include "config/yaml/node.hpp"
#include "support/error.hpp"

namespace rh {

/// What `type` can name, in the order in which messages list them.
struct DriverList {
    std::vector<const SourceDriver*> sources;
    std::vector<const TargetDriver*> targets;
};

/// Turns the nodes of one file into values. What is wrong becomes an error in `problems` and gives nothing, so that
/// reading goes on and one run lists it all.
class Reader {
public:
    /// `file` is as messages should name it.
    Reader(std::string file, const Limits& limits, const DriverList& drivers, Problems& problems);

    [[nodiscard]] const std::string& file() const { return file_; }
    /// Absolute. Relative paths in the file start here.
    [[nodiscard]] const std::string& folder() const { return folder_; }
    [[nodiscard]] const Limits& limits() const { return limits_; }
    [[nodiscard]] const DriverList& drivers() const { return drivers_; }
    [[nodiscard]] Problems& problems() const { return problems_; }
    [[nodiscard]] std::string place(const Node& node) const;

    void error(const Node& node, std::string cause, std::string advice);
    void warn(const Node& node, std::string cause, std::string advice);
    /// "`key` is X, but must be <expected>".
    void refuse(const Node& node, std::string_view expected, std::string advice = "correct the value");

    /// A scalar with `${NAME}` replaced. It can be empty.
    std::optional<std::string> any_text(const Node& node);
    /// The same, and not empty.
    std::optional<std::string> text(const Node& node);
    std::optional<bool> flag(const Node& node);
    std::optional<std::uint64_t> number(const Node& node, std::uint64_t least, std::uint64_t most);
    std::optional<double> positive_real(const Node& node);
    std::optional<Duration> duration(const Node& node);
    std::optional<std::uint64_t> size(const Node& node);
    /// The index of the node's word among `words`.
    std::optional<std::size_t> choice(const Node& node, Words words);

    template <class Enum>
    std::optional<Enum> word(const Node& node) {
        const std::optional<std::size_t> index = choice(node, spellings<Enum>);
        return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
    }

    /// The items of a list, each under the list's key. A scalar stands for a list of one.
    std::vector<Node> list(const Node& node);
    /// The entries of a map whose keys are the user's own.
    std::span<const Node> entries(const Node& node);
    /// A list of texts with none twice.
    std::vector<std::string> names(const Node& node);

    [[nodiscard]] std::string absolute(const std::string& path) const;

private:
    std::optional<std::string> expand(const Node& node);

    std::string file_;
    std::string folder_;
    Limits limits_;
    const DriverList& drivers_;
    Problems& problems_;
};

/// "did you mean `x`? " where one of `known` is near `word`; else empty.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace rh
