#include "config/yaml/yaml_builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/yaml/yaml.hpp"
#include "config/yaml/yaml_quirks.hpp"

namespace rh {
namespace {

bool starts_with_curly_quote(std::string_view text) {
    return text.starts_with("“") || text.starts_with("”") || text.starts_with("„") || text.starts_with("‘") ||
           text.starts_with("’");
}

}  // namespace

void refuse_size(const std::string& place, const Limits& limits) {
    fail_usage(place, fmt::format("with its aliases expanded the file is larger than {} bytes", limits.config_size),
               "make it smaller, or raise `limits.config_size`");
}

void refuse_nesting(const std::string& place, const Limits& limits) {
    fail_usage(place, fmt::format("values are nested more than {} deep", limits.nesting),
               "flatten them, or raise `limits.nesting`");
}

void YamlBuilder::OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) {
    const bool is_value = !open_.empty() && open_.back().key;
    add_leaf({.line = mark.line + 1, .text = spelling_of_null(text_, mark, is_value)}, anchor);
}

void YamlBuilder::OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
        fail_usage(place(mark.line + 1), "the alias stands inside the value that it names", "move it out of there");
    }
    count(found->second.size, found->second.depth, mark.line + 1);
    Measured copy = found->second;
    copy.node.line = mark.line + 1;
    add(std::move(copy), YAML::NullAnchor);
}

void YamlBuilder::OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                           const std::string& value) {
    const int line = mark.line + 1;
    check_tag(tag, line);
    const bool quoted = tag == "!" || tag.ends_with(":str");
    if (!quoted && starts_with_curly_quote(value)) {
        fail_usage(place(line), "the text starts with a curly quote, which YAML does not take for a quote",
                   "use straight quotes (\")");
    }
    add_leaf({.kind = Node::Kind::Scalar, .quoted = quoted, .line = line, .text = restore_references(value)}, anchor);
}

void YamlBuilder::OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                                  YAML::EmitterStyle::value style) {
    check_tag(tag, mark.line + 1);
    open(Node::Kind::List, mark, anchor, style);
}

void YamlBuilder::OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                             YAML::EmitterStyle::value style) {
    check_tag(tag, mark.line + 1);
    open(Node::Kind::Map, mark, anchor, style);
}

void YamlBuilder::check_tag(const std::string& tag, int line) {
    if (tag.size() <= 1 || (tag.starts_with("tag:yaml.org,2002:") && !tag.ends_with(":binary"))) return;
    add_problem(problems_.errors, place(line), "the value starts with `!`, which makes it a YAML tag",
                "put it in quotes");
}

void YamlBuilder::open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) {
    count(node_size, 1, mark.line + 1);
    const Node node{.kind = kind, .flow = style == YAML::EmitterStyle::Flow, .line = mark.line + 1};
    open_.push_back({.whole = {node, node_size, 1}, .anchor = anchor});
}

void YamlBuilder::close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.whole.node.is_map()) done.items = merged_entries(std::move(done.items));
    done.whole.node.children = std::make_shared<const std::vector<Node>>(std::move(done.items));
    add(std::move(done.whole), done.anchor);
}

void YamlBuilder::add_leaf(Node node, YAML::anchor_t anchor) {
    const std::uint64_t size = node_size + node.text.size();
    count(size, 0, node.line);
    add({std::move(node), size, 0}, anchor);
}

void YamlBuilder::add(Measured item, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = item;
    Node& node = item.node;
    if (open_.empty()) {
        if (node.is_blank()) return;
        if (root_) fail_usage(place(node.line), "a second YAML document starts here", "remove the `---` above it");
        root_ = std::move(node);
        return;
    }
    Open& parent = open_.back();
    parent.whole.size += item.size;
    parent.whole.depth = std::max(parent.whole.depth, item.depth + 1);
    if (parent.whole.node.is_map()) {
        if (!parent.key) {
            if (node.children) {
                fail_usage(place(node.line), "a list or a map stands where a key should", "put such text in quotes");
            }
            parent.key = std::move(node);
            return;
        }
        node.key = std::move(parent.key->text);
        node.line = parent.key->line;
        parent.key.reset();
        if (parent.whole.node.flow && !parent.items.empty() && continues_type(parent.items.back(), node)) {
            parent.items.back().text += "," + node.key;
            return;
        }
    }
    parent.items.push_back(std::move(node));
}

void YamlBuilder::count(std::uint64_t size, std::uint64_t depth, int line) {
    size_ += size;
    if (size_ > limits_.config_size) refuse_size(place(line), limits_);
    if (open_.size() + depth > limits_.nesting) refuse_nesting(place(line), limits_);
}

/// A map's own keys win over merged ones, and an earlier merge wins over a later one.
std::vector<Node> YamlBuilder::merged_entries(std::vector<Node> entries) {
    std::map<std::string, int> lines;
    std::vector<Node> result;
    std::vector<bool> repeated;
    for (const Node& entry : entries) {
        const auto [first, is_new] = lines.emplace(entry.key, entry.line);
        repeated.push_back(!is_new && entry.key != "<<");
        if (!repeated.back()) continue;
        add_problem(problems_.errors, place(entry.line),
                    fmt::format("the key {} is given twice, first on line {}", shown(entry.key), first->second),
                    "remove one, or add the `-` that starts a new item");
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
        Node& entry = entries[i];
        if (entry.key != "<<") {
            if (!repeated[i]) result.push_back(std::move(entry));
            continue;
        }
        for (const Node& map : entry.is_list() ? entry.items() : std::span<const Node>(&entry, 1)) {
            if (!map.is_map()) fail_usage(place(entry.line), "`<<` can merge only maps", "give it the alias of a map");
            for (const Node& merged : map.items()) {
                if (lines.emplace(merged.key, merged.line).second) result.push_back(merged);
            }
        }
    }
    return result;
}

std::string YamlBuilder::place(int line) const {
    return fmt::format("{}:{}", path_, line);
}

}  // namespace rh
