#pragma once

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/mark.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/limits.hpp"
#include "config/yaml/node.hpp"
#include "support/error.hpp"

namespace rh {

/// What a node counts for beside its text, so that many empty nodes also reach the limit.
constexpr std::uint64_t node_size = 8;

[[noreturn]] void refuse_size(const std::string& place, const Limits& limits);
[[noreturn]] void refuse_nesting(const std::string& place, const Limits& limits);

/// Makes a tree from yaml-cpp's events. yaml-cpp's own tree neither sees a repeated key nor bounds what aliases expand
/// to. Only this folder can include this header.
class YamlBuilder : public YAML::EventHandler {
public:
    /// `text` is what the parser reads: the result of `text_for_parser`.
    YamlBuilder(std::string_view text, const std::string& path, const Limits& limits, Problems& problems)
        : text_(text), path_(path), limits_(limits), problems_(problems) {}

    [[nodiscard]] const std::optional<Node>& root() const { return root_; }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override;
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override;
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override;
    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override;
    void OnSequenceEnd() override { close(); }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override;
    void OnMapEnd() override { close(); }

private:
    /// A node with its extent once aliases are expanded.
    struct Measured {
        Node node;
        std::uint64_t size = 0;
        std::uint64_t depth = 0;
    };

    /// A list or a map whose end has not come yet.
    struct Open {
        Measured whole;
        YAML::anchor_t anchor = 0;
        std::vector<Node> items;
        std::optional<Node> key;
    };

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style);
    void close();
    void add_leaf(Node node, YAML::anchor_t anchor);
    void add(Measured item, YAML::anchor_t anchor);
    void count(std::uint64_t size, std::uint64_t depth, int line);
    void check_tag(const std::string& tag, int line);
    std::vector<Node> merged_entries(std::vector<Node> entries);
    [[nodiscard]] std::string place(int line) const;

    std::string_view text_;
    const std::string& path_;
    const Limits& limits_;
    Problems& problems_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Measured> anchors_;
    std::optional<Node> root_;
    std::uint64_t size_ = 0;
};

}  // namespace rh
