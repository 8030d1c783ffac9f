#include <set>

#include "config/yaml/yaml.hpp"
#include "loaded.hpp"
#include "support/text.hpp"

// The parser's side of each comparison is what its own messages list for a wrong key or a wrong word.
namespace {

using Names = std::set<std::string>;
using rh::Node;

Node load_schema(std::string_view name) {
    rh::Problems problems;
    const std::optional<Node> schema = rh::load_yaml(harness::source_path(name), {}, problems);
    REQUIRE(Loaded::as_text(problems.errors) == "");
    return *schema;
}

Names listed_after(const std::string& errors, const std::string& lead) {
    Names names;
    std::size_t at = errors.find(lead);
    if (at == std::string::npos) return names;
    const std::string list = errors.substr(at + lead.size(), errors.find('\n', at) - at - lead.size());
    for (at = 0; at < list.size();) {
        const std::size_t end = std::min(list.find(", ", at), list.size());
        names.insert(list.substr(at, end - at));
        at = end + 2;
    }
    return names;
}

void collect_words(const Node& schema, Names& words) {
    if (const Node* choices = schema.find("enum")) {
        for (const Node& word : choices->items()) words.insert(word.text);
    }
    if (const Node* options = schema.find("anyOf")) {
        for (const Node& option : options->items()) collect_words(option, words);
    }
}

std::string joined(const Names& names) {
    return rh::join(std::vector<std::string>(names.begin(), names.end()));
}

/// `yaml` has `@` where a key of the section can stand.
void check_section(const Node& schema, const std::string& yaml) {
    Loaded loaded("");
    const auto errors_with = [&](const std::string& entry) {
        loaded.load(std::string(yaml).replace(yaml.find('@'), 1, entry));
        return loaded.errors;
    };
    Names keys;
    for (const Node& property : schema.find("properties")->items()) {
        keys.insert(property.key);
        // Its choices are the user's own targets.
        if (property.key == "into") continue;
        Names words;
        collect_words(property, words);
        std::string value = "qqqqqqqq";
        if (const Node* values = property.find("additionalProperties")) {
            collect_words(*values, words);
            if (!words.empty()) value = "{any: qqqqqqqq}";
        }
        INFO(property.key);
        CHECK(joined(words) == joined(listed_after(errors_with(property.key + ": " + value), "the choices are: ")));
    }
    CHECK(joined(keys) == joined(listed_after(errors_with("qqqqqqqq: 1"), "its keys are: ")));
}

std::string source_of(const std::string& type) {
    return with_subscription("source: {type: " + type + ", @}");
}

std::string target_of(const std::string& type) {
    return with_subscription("target: {type: " + type + ", @}");
}

}  // namespace

TEST_CASE("the configuration's JSON Schema has the parser's keys and words") {
    const Node schema = load_schema("schemas/config.schema.json");
    const std::map<std::string, std::string> sections = {
        {"subscription", with_subscription("@")},
        {"map", "maps: {journal: {@}}"},
        {"limits", "limits: {@}"},
        {"file_source", source_of("file")},
        {"spool_source", source_of("spool")},
        {"postgres_source", source_of("postgres")},
        {"kafka_source", source_of("kafka")},
        {"registry", with_subscription("source: {type: kafka, registry: {@}}")},
        {"sqlite_target", target_of("sqlite")},
        {"postgres_target", target_of("postgres")},
        {"mariadb_target", target_of("mariadb")},
        {"mysql_target", target_of("mysql")},
        {"burst", with_subscription("burst: {@}")},
        {"notify", with_subscription("notify: {@}")},
        {"retry", with_subscription("retry: {@}")},
        {"table", with_table("@")},
        {"definition", with_table("schema: {@}")},
        {"column", with_table("add_columns: [{@}]")},
        {"column_rule", with_table("columns: {a: {@}}")},
        {"conflict", with_table("conflict: {@}")},
        {"refresh", with_table("refresh: {@}")},
        {"exit", with_exit("@")},
    };
    check_section(schema, "@");
    std::size_t checked = 0;
    for (const Node& definition : schema.find("$defs")->items()) {
        if (definition.find("properties") == nullptr) continue;
        INFO(definition.key);
        check_section(definition, sections.at(definition.key));
        ++checked;
    }
    CHECK(checked == sections.size());

    for (const std::string card : {"source", "target"}) {
        Names types;
        for (const Node& option : schema.find("$defs")->find(card)->find("oneOf")->items()) {
            const std::string& path = option.find("$ref")->text;
            const Node* section = schema.find("$defs")->find(path.substr(path.rfind('/') + 1));
            types.insert(section->find("properties")->find("type")->find("const")->text);
        }
        const Loaded loaded(with_subscription(card + ": {type: qqqqqqqq}"));
        CHECK(joined(types) == joined(listed_after(loaded.errors, "the choices are: ")));
    }
}

TEST_CASE("the definition's JSON Schema has the parser's keys and words") {
    const Node schema = load_schema("schemas/table.schema.json");
    check_section(schema, with_table("schema: {@}"));
    check_section(*schema.find("$defs")->find("column"), with_table("schema: {columns: [{@}]}"));
}
