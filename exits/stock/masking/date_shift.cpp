#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "../common/moment.hpp"
#include "../common/names.hpp"
#include "method.hpp"
#include "text.hpp"

namespace stock {
namespace {

constexpr std::int64_t seconds_a_day = 86'400;
constexpr std::size_t date_length = 10;
/// 0002-01-01 and 9999-01-01, from 1970. Days outside stand for "always" and "never", and have no room to move.
constexpr std::int64_t first_moved_day = -718'797;
constexpr std::int64_t end_of_moved_days = 2'932'532;

bool is_of_a_time(char c) {
    return (c >= '0' && c <= ':') || c == 'T' || c == ' ' || c == '.' || c == '+' || c == '-' || c == 'Z';
}

Input subject_in(const Site& site, const rowhook::Param& options) {
    if (!options.is_scalar()) allow_keys(options, {"subject", "days"});
    const rowhook::Param subject = options.is_scalar() ? options : options["subject"];
    if (subject) return {site.setup, subject, subject.as<std::string_view>(), Input::From::source};
    const std::vector<rowhook::Column> key = site.setup.final().key();
    if (key.size() != 1) site.entry.refuse("needs a subject; write it like {date_shift: {subject: customer_id}}");
    return {site.setup, site.entry, key[0].name(), Input::From::source};
}

/// Moves all dates of one subject by the same number of days, so that their order and distances stay.
class DateShift : public Method {
public:
    DateShift(const Site& site, const rowhook::Param& options)
        : Method(site),
          key_(site.hash_key_for("date_shift")),
          subject_(subject_in(site, options)),
          ignores_case_(has_type(subject_.column(), "citext")),
          most_days_(options.is_map() ? options.get<std::int64_t>("days", 365) : 365) {
        if (most_days_ < 1 || most_days_ > 36'500) options["days"].refuse("must be 1 to 36500");
        if (subject_.column().name() == site.column.name())
            site.entry.refuse("needs another column as its subject; write it like {date_shift: {subject: id}}");
    }

    Datum apply(const rowhook::Call& call, Side side, Datum value) override {
        const std::string_view text = value.text;
        if (text.empty() || text == "infinity" || text == "-infinity") return value;
        const std::string_view date = text.substr(0, date_length), time = text.substr(date.size());
        if (date != last_date_) last_midnight_ = parse_timestamp(last_date_.assign(date));
        const std::optional<Moment> midnight = last_midnight_;
        if (!midnight || !std::all_of(time.begin(), time.end(), is_of_a_time) || time.size() > 26) {
            // A year of five digits, or one BC.
            if (parse_timestamp(text)) return value;
            refuse_value("is no date like 2024-02-29; mend it, or use redact");
        }
        if (date == "0000-00-00") return value;
        if (date.find("-00") != std::string_view::npos)
            refuse_value("lacks its month or its day; set `zero_dates: null`");

        const std::int64_t day = midnight->seconds / seconds_a_day, span = end_of_moved_days - first_moved_day;
        if (day < first_moved_day || day >= end_of_moved_days) return value;
        const std::int64_t moved = first_moved_day + (day - first_moved_day + days_for(call, side) + span) % span;
        auto& [known_day, moved_date] = dates_[static_cast<std::size_t>(moved) % dates_.size()];
        if (std::exchange(known_day, moved) != moved || moved_date.empty())
            moved_date = MomentPrinter(rowhook::Type::date)({moved * seconds_a_day});
        return {Kind::string, result_.assign(date_length - moved_date.size(), '0').append(moved_date).append(time)};
    }

    std::optional<Collision> keep_apart(const UniqueIndex& index) override {
        const std::string_view subject = subject_.column().name();
        if (std::any_of(index.begin(), index.end(), [&](const auto& column) { return column.name() == subject; }))
            return {};
        return Collision{"dates that move by different subjects could", "choose a subject from the same key or index"};
    }

    std::vector<Input> subjects() const override { return {subject_}; }

private:
    /// Never 0. All rows whose subject is NULL share one.
    std::int64_t days_for(const rowhook::Call& call, Side side) {
        const std::optional<rowhook::Image> holder = subject_holder(subject_, call, side);
        if (!holder) fail_absent(subject_.column().name(), "date_shift");
        const std::string_view subject = text_in(*holder, subject_.column());
        const rowhook::HashKey::Digest digest = key_.digest(ignores_case_ ? fold_case(subject, result_) : subject);
        std::int64_t number = 0;
        for (std::size_t i = 0; i < 7; ++i) number = number << 8 | digest[i];
        const std::int64_t days = number % (2 * most_days_) - most_days_;
        return days < 0 ? days : days + 1;
    }

    rowhook::HashKey key_;
    Input subject_;
    bool ignores_case_;
    std::int64_t most_days_;
    std::string result_;
    /// Changes that follow each other have dates that are near, and the calendar's functions are slow.
    std::string last_date_;
    std::optional<Moment> last_midnight_;
    std::array<std::pair<std::int64_t, std::string>, 1024> dates_;
};

}  // namespace

std::optional<rowhook::Image> subject_holder(const Input& subject, const rowhook::Call& call, Side side) {
    if (const std::optional<rowhook::Image> holder = subject.holder(call, side)) return holder;
    // An update that does not send its old key has kept it.
    const std::optional<rowhook::Column> in_target = call.final().columns().find(subject.column().name());
    const bool is_key = subject.column().in_key() || (in_target && in_target->in_key());
    return is_update(call) && is_key ? subject.holder(call, Side::after) : std::nullopt;
}

MethodPointer make_date_shift(const Site& site, const rowhook::Param& options) {
    using rowhook::Type;
    if (!site.takes_text() && !site.is(Type::date) && !site.is(Type::timestamp) && !site.is(Type::timestamptz))
        site.refuse_type("date_shift is for dates and timestamps");
    return std::make_unique<DateShift>(site, options);
}

}  // namespace stock
