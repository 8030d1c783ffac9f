#include "sources/file/driver.hpp"

#include <fmt/core.h>

#include "config/read/read_source.hpp"
#include "config/yaml/yaml.hpp"
#include "support/posix_file.hpp"

namespace rh {

template <>
inline constexpr std::string_view spellings<OnSuccess>[] = {"keep", "delete", "move"};

namespace {

std::optional<std::chrono::days> read_retention(Section& section) {
    constexpr std::uint64_t most_days = 36'500;
    std::uint64_t days = most_days + 1;
    section.read_number("retention_days", days, 0, most_days);
    return days <= most_days ? std::optional(std::chrono::days(days)) : std::nullopt;
}

class FileDriver final : public SourceDriver {
public:
    using SourceDriver::SourceDriver;

    void read(Section& section, const std::string& /*pipeline_name*/, SourceConfig& source) const override {
        Reader& reader = section.reader();
        FileSettings& files = source.settings.emplace<FileSettings>();
        files.path = is_spool() ? read_path(section, "inbox", "") : read_path(section, "changes.jsonl", "-");
        if (is_spool()) section.read("pattern", files.pattern);
        if (is_spool()) files.retention = read_retention(section);
        read_format(section, source);
        const bool action_is_known = section.read("on_success", files.on_success) || !section.has("on_success");
        source.disposes_of_input = files.on_success != OnSuccess::Keep;
        section.read_path("to", files.move_to);
        if (files.on_success == OnSuccess::Move) {
            section.require("to", "done");
        } else if (action_is_known) {
            section.forbid({"to"}, "with `on_success: move`");
        }
        if (files.path == "-" && files.on_success != OnSuccess::Keep) {
            reader.error(section.at("on_success"), "standard input cannot be deleted or moved", "remove `on_success`");
        }
        if (is_spool() && !files.move_to.empty() &&
            reader.absolute(files.move_to + "/") == reader.absolute(files.path + "/")) {
            reader.error(section.at("to"), "`to` is the spool's own folder", "name another folder");
        }
        if (source.scope != Scope::Map) {
            reader.error(
                section.at("scope"),
                fmt::format("a {} source cannot have `scope: {}`, since half a file cannot be deleted or moved", name,
                            name_of(source.scope)),
                "remove it; the target's `scope` says when rows are committed");
        }
    }

    void check_pair(const SourceConfig& earlier, const SourceConfig& later, Problems& problems) const override {
        if (file_settings(earlier).path != "-" || file_settings(later).path != "-") return;
        add_problem(problems.warnings, later.place, fmt::format("standard input is also read at {}", earlier.place),
                    "run one subscription at a time with `--subscription`");
    }

    std::unique_ptr<Source> open(const PipelineConfig& pipeline, const Limits& limits, Catalog& catalog,
                                 bool follow) const override {
        return (is_spool() ? open_spool_source : open_file_source)(*pipeline.source, limits, catalog, follow);
    }

    /// A spool disposes, as it starts, of the files that every target has taken. A file waits to be acknowledged.
    std::unique_ptr<Source> peek(const PipelineConfig& pipeline, const Limits& limits,
                                 Catalog& catalog) const override {
        if (!is_spool()) return open(pipeline, limits, catalog, false);
        SourceConfig keeping = *pipeline.source;
        keeping.disposes_of_input = false;
        std::any_cast<FileSettings&>(keeping.settings).retention.reset();
        std::unique_ptr<Source> spool = open_spool_source(keeping, limits, catalog, false);
        // A daemon can finish a file and remove it after the bookmarks have been read.
        spool->approve_migrations();
        return spool;
    }

    [[nodiscard]] Rereading rereading(const SourceConfig& config) const override {
        if (is_spool()) return Rereading::Possible;
        const std::string path = file_settings(config).path;
        if (path == "-") return Rereading::Impossible;
        const std::optional<FileStamp> stamp = stamp_of(path);
        if (!stamp || stamp->kind == FileStamp::Kind::Folder) return Rereading::NoInput;
        return stamp->kind == FileStamp::Kind::Regular ? Rereading::Possible : Rereading::Impossible;
    }

    [[nodiscard]] std::string describe_bookmark(const Bookmark& mark) const override {
        return fmt::format("line {}", mark.line);
    }

private:
    [[nodiscard]] bool is_spool() const { return traits.has_several_inputs; }
};

}  // namespace

FileSettings file_settings(const SourceConfig& config) {
    auto files = std::any_cast<FileSettings>(config.settings);
    if (!config.disposes_of_input) files.on_success = OnSuccess::Keep;
    return files;
}

const SourceDriver& file_driver() {
    static const FileDriver driver("file", "a file", {.has_end = true, .decodes_records = true});
    return driver;
}

const SourceDriver& spool_driver() {
    static const FileDriver driver("spool", "a spool",
                                   {.has_end = true, .has_several_inputs = true, .decodes_records = true});
    return driver;
}

}  // namespace rh
