#include "sources/postgres/table_state.hpp"

#include <fmt/core.h>

#include <sstream>

namespace rh::postgres {
namespace {

constexpr double unknown = -1;

std::optional<double> known(double number) {
    return number < 0 ? std::nullopt : std::optional(number);
}

}  // namespace

/// The long form reads `2 LOAD SEQUENCE POSITION SALT ROWS FRACTION SECONDS kKEY`, and then as the short one does.
TableState TableState::of(const Bookmark& bookmark) {
    TableState table{.load = Load::Done};
    Bookmark short_form = bookmark;
    if (bookmark.state.starts_with(long_version)) {
        std::istringstream words(bookmark.state.substr(long_version.size()));
        int load = 0;
        StreamPosition resume;
        double fraction = unknown;
        double seconds = unknown;
        words >> load >> resume.sequence >> resume.position >> table.salt >> table.progress.rows >> fraction >>
            seconds >> table.last_key >> std::ws;
        std::getline(words, short_form.state);
        if (load < 0 || load > static_cast<int>(Load::Done)) fail_damaged(bookmark);
        table.load = static_cast<Load>(load);
        table.last_key.erase(0, 1);
        table.progress.fraction = known(fraction);
        table.progress.seconds_left = known(seconds);
        if (resume.position != 0) table.resume = resume;
    }
    table.visibility = SnapshotVisibility::of_bookmark(short_form);
    if (has_lapsed(bookmark)) return {.visibility = table.visibility, .salt = table.visibility.position};
    return table;
}

Bookmark TableState::bookmark(std::string part) const {
    Bookmark bookmark = visibility.bookmark(std::move(part));
    if (load == Load::Done && !resume) return bookmark;
    const StreamPosition from = resume.value_or(StreamPosition());
    bookmark.state = fmt::format("{}{} {} {} {} {} {:.4f} {:.0f} k{} {}", long_version, static_cast<int>(load),
                                 from.sequence, from.position, salt, progress.rows, progress.fraction.value_or(unknown),
                                 progress.seconds_left.value_or(unknown), last_key, bookmark.state);
    return bookmark;
}

}  // namespace rh::postgres
