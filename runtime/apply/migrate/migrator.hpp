#pragma once

#include <deque>
#include <string>
#include <vector>

#include "apply/commit/targets.hpp"
#include "apply/migrate/memory.hpp"
#include "apply/migrate/table_decision.hpp"

namespace rh {

/// Brings the targets up with the source's migrations, between two sessions of the stream.
///
///  1. The source's driver reviews each table's identity against today's catalog, and each target is asked for the
///     tables that it has lost.
///  2. A table's shape is followed at once. The stream then gives its earlier changes under today's names.
///  3. A doubt about its rows waits until the stream has passed the cause. The table is then compared with its source,
///     which a daemon does beside the next session.
///  4. One that differs is marked for a reload, which the next session does beside the stream.
///
/// Whatever the rules do not allow is a stop, and nothing is changed then. A target commits its steps with the
/// identities. Where DDL commits by itself, a step that has been made is not needed again after a crash.
class Migrator {
public:
    /// `catalogs` are those of `targets`, with the bookmarks as they are now.
    Migrator(Runtime& runtime, const PipelineConfig& pipeline, std::vector<Target*> targets,
             const TargetTables& catalogs, MigrationMemory& memory);

    /// Takes the steps 3 and 4 as far as deciding. Without it, a doubt is neither a stop nor settled.
    void judge_rows();

    /// All that keeps the stream from going on, in one failure.
    [[nodiscard]] std::optional<Failure> stop() const;
    /// What will be followed, a sentence each.
    [[nodiscard]] std::vector<std::string> events() const;
    [[nodiscard]] bool has_work() const;
    /// Makes and commits what has been decided. The targets' own tables must be there.
    void apply(Targets& targets);

private:
    struct Loss {
        std::size_t into = 0;
        LostTable table;
        bool is_decided = false;  ///< It belongs to a reviewed table.
    };

    void decide(ReviewedTable& table);
    [[nodiscard]] Sharing sharing_of(const ReviewedTable& table) const;
    void recall_finding(TableDecision& decision);
    void suspect_children(const TableDecision& parent);
    void take_loss(TableDecision& decision);
    void stop_for_held_changes(TableDecision& decision) const;
    std::vector<ComparedTable> compare_doubted();
    void apply(TableDecision& decision, TargetTransaction& target);
    [[nodiscard]] bool stops_for(const Loss& loss) const;

    Runtime& runtime_;
    const PipelineConfig& pipeline_;
    const SourceDriver& source_;
    std::vector<Target*> targets_;
    const TargetTables& catalogs_;
    MigrationMemory& memory_;
    SchemaReview review_;
    std::vector<Loss> losses_;
    std::deque<TableDecision> decisions_;
    std::vector<TableDecision*> doubted_;  ///< Those whose rows are to be judged now.
    Arena arena_;
};

/// What a migration would find, for `check`: its stop as an error, and what it would follow as warnings. False where
/// the tables are not yet as the other checks would need them.
bool check_migrations(Runtime& runtime, const PipelineConfig& pipeline, const std::vector<Target*>& targets,
                      const TargetTables& catalogs, Problems& problems);

/// Writes the advice of a failure that `rowhook migrate` goes on from.
void add_way_on(Failure& failure, const Runtime& runtime, const PipelineConfig& pipeline);

}  // namespace rh
