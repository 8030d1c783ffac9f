#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apply/triggers/copies.hpp"
#include "ports/target.hpp"
#include "schema/catalog.hpp"

namespace rh {

/// The reactions of a pipeline's targets, held against those of its source. The source is asked only where a target
/// has a reaction or a sequence.
class ReactionComparison {
public:
    struct Side {
        TargetSurvey survey;
        std::optional<Copies> copies;
        QuietTables verdict;
        std::set<std::string> numbered;          ///< The pipeline's tables that have a sequence.
        std::set<std::string> guessed_numbered;  ///< Those that a glob may take from a source that lists no tables.
    };

    ReactionComparison(const PipelineConfig& pipeline, const std::vector<Target*>& targets);
    ReactionComparison(const ReactionComparison&) = delete;
    ReactionComparison& operator=(const ReactionComparison&) = delete;

    /// Whether the source's catalog or the configuration has told of the table.
    [[nodiscard]] bool knows(const SourceTable& table) const;
    /// Adds a table that only the stream has told of. True where it has a reaction, and must be judged.
    bool add(const SourceTable& table, Target& target);

    void set_numbered(std::size_t into, std::set<std::string> tables) {
        sides_[into].survey.numbered = std::move(tables);
    }

    /// `database_kind` is the stream's, or empty.
    void judge(std::string_view database_kind, Problems& problems);

    [[nodiscard]] const Side& side(std::size_t into) const { return sides_[into]; }
    [[nodiscard]] const std::optional<SourceSurvey>& source() const { return source_; }

private:
    /// Returns the table as the target identifies it.
    std::string add(const Feed& feed, Target& target);
    void add_matching_sequences(const TableRule& rule);

    const PipelineConfig& pipeline_;
    std::optional<SourceSurvey> source_;
    std::deque<Feed> other_feeds_;
    std::set<std::pair<std::size_t, std::string>> known_;  ///< Rules, each with a table that it fills.
    std::vector<Side> sides_;
};

TargetTables names_in(const PipelineConfig& pipeline, const std::vector<Target*>& targets);
TargetSurvey survey_target(const PipelineConfig& pipeline, std::size_t into, Target& target);

/// For `check`: adds what a run would refuse and what may surprise, and has `targets` describe their tables as the
/// run's connections would. `tables` are those that the source is known to have.
void check_triggers(const Catalog& catalog, const std::vector<Target*>& targets,
                    const std::vector<const SourceTable*>& tables, Problems& problems);

}  // namespace rh
