#include "apply/report/mode_notice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "config/table_names.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace rh {
namespace {

constexpr std::chrono::minutes between_tries_to_post(1);

state::TableMode table_mode_of(const TableSummary& table) {
    return {table.source, table.target, table.mode, table.reason};
}

}  // namespace

bool ModeNotice::is_news(std::size_t table, const TargetTransaction& target) const {
    const TableSummary& now = summary_.tables[table];
    return (now.mode != posted_[table].mode || now.reason != posted_[table].reason) && now.into == target.config().name;
}

void ModeNotice::post() {
    if (pipeline_.is_nested) return;
    posted_.resize(summary_.tables.size());
    for (std::size_t into = 0; into < targets_.size(); ++into) {
        TargetTransaction& target = *targets_[into];
        std::vector<std::size_t> news;
        for (std::size_t table = 0; table < posted_.size(); ++table) {
            if (is_news(table, target)) news.push_back(table);
        }
        if (news.empty() || target.is_open() || target.is_aborted() || Clock::now() < due_[into]) continue;
        Target& connection = target.connection();
        try {
            // Nobody asks a stand-in for its status.
            if (connection.has_marks()) store(connection, news);
            for (const std::size_t table : news) posted_[table] = table_mode_of(summary_.tables[table]);
        } catch (const Error& error) {
            connection.rollback();
            const bool is_first =
                std::exchange(due_[into], Clock::now() + between_tries_to_post) == Clock::time_point();
            if (error.failure().code == code::connection) throw;
            if (is_first) {
                log::info(
                    fmt::format("subscription {}: `status` cannot show the tables' modes, since rowhook_modes "
                                "cannot be written: {}",
                                pipeline_.name, error.failure().cause));
            }
        }
    }
}

void ModeNotice::store(Target& connection, const std::vector<std::size_t>& news) {
    const std::vector<state::TableMode> stored = state::ModeTable(connection, pipeline_.name).load();
    std::vector<state::TableMode> changed;
    for (const std::size_t table : news) {
        const state::TableMode now = table_mode_of(summary_.tables[table]);
        if (std::find(stored.begin(), stored.end(), now) == stored.end()) changed.push_back(now);
    }
    if (changed.empty()) return;
    connection.begin();
    state::ModeTable::create(connection);
    state::ModeTable modes(connection, pipeline_.name);
    for (const state::TableMode& table : changed) {
        // One run can know a table by its bare name, and the next with its schema.
        for (const state::TableMode& former : stored) {
            if (former.target == table.target && may_be_one_table(former.source, table.source)) modes.remove(former);
        }
        modes.save(table);
    }
    connection.commit();
}

}  // namespace rh
