#pragma once

#include <optional>
#include <vector>

#include "apply/commit/targets.hpp"
#include "state/refreshes.hpp"

namespace rh {

/// Tells other processes which tables a refresh is reloading, and how far it has come.
class RefreshNotice {
public:
    RefreshNotice(Targets& targets, const std::string& subscription)
        : targets_(targets), subscription_(subscription), boards_(targets.size()) {}

    void add(std::size_t into, const std::string& target_table, const std::string& source_table) {
        boards_[into].refreshes.push_back({target_table, {source_table}});
    }

    void post() {
        for (std::size_t into = 0; into < boards_.size(); ++into) {
            Board& board = boards_[into];
            if (!board.table && !board.refreshes.empty()) board.table.emplace(targets_[into]->config(), subscription_);
            if (board.table) board.table->save(board.refreshes);
        }
        due_ = Clock::now() + between_posts;
    }

    void update(const LoadProgress& progress) {
        for (Board& board : boards_) {
            for (state::Refresh& refresh : board.refreshes) {
                if (refresh.progress.table == progress.table) refresh.progress = progress;
            }
        }
        if (Clock::now() >= due_) post();
    }

    void withdraw() {
        for (Board& board : boards_) board.refreshes.clear();
        post();
    }

private:
    struct Board {
        std::vector<state::Refresh> refreshes;
        std::optional<state::RefreshTable> table;
    };

    static constexpr Duration between_posts{1'000};

    Targets& targets_;
    const std::string& subscription_;
    std::vector<Board> boards_;
    Clock::time_point due_ = Clock::now() + between_posts;
};

}  // namespace rh
