// Random writes and migrations on a real server, with rowhook following, behind or down. ROWHOOK_TEST_SEEDS is a
// count of seeds, or FIRST-LAST.
#include <fmt/core.h>
#include <httplib.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "generator.hpp"
#include "migrated.hpp"

namespace {

/// One seed. It keeps what it has found wrong, so that a planted flaw can be expected.
class Trial {
public:
    explicit Trial(unsigned seed, bool is_blinded = false) : random_(seed), is_blinded_(is_blinded) {
        const unsigned target = below(8);
        if (target >= 4) link_.into(target == 7 ? servers::shared_mariadb() : servers::shared_postgres());
        if (target == 5 || target == 6) link_.server_target.query(Generator::schema());
        const std::string mask = "clear: ['c_*'], exits: [{stock: mask, params: {columns: [hidden]}}]";
        link_.configure(
            is_masked_ ? fmt::format("{{source: people, {0}}}, {{source: public.parts, {0}}}, {{source: '*'}}", mask)
                       : "{source: '*'}",
            "", follows_ ? follow : "");
        generator_.fill();
    }

    /// Empty where all is well.
    std::string run() {
        catch_up();
        for (unsigned round = 0; round < 2 && problem_.empty() && !needs_editing_; ++round) {
            std::unique_ptr<harness::Process> daemon = !is_blinded_ && below(3) == 0 ? start_daemon() : nullptr;
            for (unsigned step = 3 + below(5); step > 0; --step) {
                below(2) == 0 ? generator_.write() : generator_.migrate();
                if (daemon) std::this_thread::sleep_for(std::chrono::milliseconds(below(40)));
            }
            if (daemon) end(*daemon);
            if (below(12) == 0) lose_a_table();
            catch_up();
        }
        if (is_masked_) look_for_secrets();
        return problem_.empty() ? ""
                                : problem_ + "\n" + link_.folder.read("link.yaml") + generator_.script() + printed_;
    }

    [[nodiscard]] std::string ending() const {
        return fmt::format("{}: {}", follows_ ? "follow" : "stop",
                           needs_editing_ ? "a mask needs editing"
                           : stops_ > 0   ? "equal after a stop"
                                          : "equal");
    }

private:
    unsigned below(unsigned limit) { return random_() % limit; }

    std::string publication() {
        return fmt::format("CREATE PUBLICATION pub FOR {} WITH (publish_via_partition_root = {})",
                           lists_tables_ ? "TABLE plain, people, parts" : "ALL TABLES", below(3) == 0);
    }

    std::unique_ptr<harness::Process> start_daemon() {
        std::unique_ptr<harness::Process> daemon = link_.start({"daemon", "--listen", "127.0.0.1:0"});
        harness::eventually(
            [&] { return harness::contains(daemon->err_so_far(), "following its") || !daemon->is_running(); });
        return daemon;
    }

    void end(harness::Process& daemon) {
        const std::string log = daemon.err_so_far();
        if (const std::size_t at = log.find("http://127.0.0.1:"); at != std::string::npos) {
            httplib::Client client(log.substr(at, log.find('/', at + 7) - at));
            for (const char* path : {"/status", "/metrics"}) {
                if (const httplib::Result page = client.Get(path)) pages_ += page->body;
            }
        }
        daemon.signal(below(3) == 0 ? SIGKILL : SIGTERM);
        const harness::Finished finished = daemon.wait();
        printed_ += "$ daemon\n" + finished.err;
        const bool has_stopped = harness::contains(finished.err, "error: ");
        if (has_stopped && (follows_ || printed_command(finished.err).empty()) && !is_about_a_mask(finished.err))
            problem_ = "the daemon has stopped";
        link_.await_free_slot();
    }

    void lose_a_table() {
        try {
            link_.target("DROP TABLE plain");
            printed_ += "$ the target loses plain\n";
        } catch (const std::runtime_error&) {
            // It has another name by now.
        }
    }

    harness::Finished call(const std::vector<std::string>& words) {
        harness::Finished finished = link_.rowhook(words);
        printed_ += "$ " + words.front() + "\n" + finished.out + finished.err;
        return finished;
    }

    [[nodiscard]] bool is_about_a_mask(const std::string& message) const {
        const std::string last = message.substr(std::min(message.rfind("error: "), message.size()));
        return is_masked_ && (harness::contains(last, "mask") || harness::contains(last, "is not in the publication"));
    }

    void catch_up() {
        if (!problem_.empty()) return;
        // The planted flaw: the identities are forgotten, so that today's catalog is taken for the truth.
        if (is_blinded_ && !printed_.empty()) {
            const bool is_mariadb = link_.targets.find("mariadb") != std::string::npos;
            const char* const find = link_.server_target.server == nullptr || is_mariadb ? "instr" : "strpos";
            link_.target(fmt::format(
                "UPDATE rowhook_bookmarks SET state = substr(state, 1, {}(state, '{{') - 2) WHERE state LIKE '%{{%'",
                find));
        }
        harness::Finished finished = call({"run"});
        if (finished.status != 0 && !is_about_a_mask(finished.err)) {
            ++stops_;
            if (follows_ || printed_command(finished.err).empty()) return void(problem_ = "a run has stopped");
            finished = call(printed_command(finished.err));
        }
        needs_editing_ = finished.status != 0 && is_about_a_mask(finished.err);
        if (finished.status != 0 && !needs_editing_) return void(problem_ = "the printed command has failed");
        if (!needs_editing_) compare();
    }

    [[nodiscard]] std::vector<std::string> target_tables() const {
        const bool is_mariadb = link_.targets.find("mariadb") != std::string::npos;
        return split(
            link_.target(link_.server_target.server == nullptr ? "SELECT name FROM sqlite_master WHERE type = 'table'"
                         : is_mariadb
                             ? "SHOW TABLES"
                             : "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition "
                               "AND relnamespace = 'public'::regnamespace"),
            "; ");
    }

    void compare() {
        const std::string status = is_masked_ ? call({"status"}).out : "";
        for (const Generator::Table& table : generator_.tables()) {
            if (harness::contains(status, "public." + table.name + " is left out")) continue;
            std::string expected;
            std::string found;
            for (const Generator::Column& column : table.columns) {
                const bool is_hidden = is_masked_ && (column.type == "varchar" || column.name == "hidden");
                expected += (expected.empty() ? "" : ", ") +
                            (is_hidden ? "CASE WHEN " + column.name + " IS NOT NULL THEN '***' END" : column.name);
                // A number is redacted to 0 where the target's column is one too.
                const bool may_be_zero = is_hidden && column.type.starts_with("int");
                found +=
                    (found.empty() ? "" : ", ") +
                    (may_be_zero ? "replace(trim(CAST(" + column.name + " AS char(3))), '0', '***')" : column.name);
            }
            const std::string rest = " FROM " + table.name + " ORDER BY id";
            expected = source_.query("SELECT " + expected + rest);
            try {
                found = link_.target("SELECT " + found + rest);
            } catch (const std::runtime_error& error) {
                // A partitioned table with no partition is not published.
                if (expected.empty() && table.partitions.empty() && harness::contains(generator_.script(), "parts_"))
                    continue;
                found = error.what();
            }
            if (found != expected) problem_ += fmt::format("{} differs:\n{}\n{}\n", table.name, expected, found);
        }
    }

    void look_for_secrets() {
        std::string all = printed_ + pages_;
        for (const std::string& table : target_tables()) all += link_.target("SELECT * FROM " + table);
        for (const auto& file : std::filesystem::recursive_directory_iterator(link_.folder.folder())) {
            if (file.is_regular_file()) all += harness::read_file(file.path());
        }
        if (harness::contains(all, Generator::secret)) problem_ += "a secret has leaked";
    }

    std::mt19937 random_;
    const bool is_blinded_;
    const bool follows_ = below(2) == 0;
    const bool is_masked_ = below(3) == 0;
    const bool lists_tables_ = below(3) == 0;
    Link link_{Generator::schema() + publication()};
    servers::PostgresSession source_{link_.source.url};
    Generator generator_{source_, random_, lists_tables_};
    std::string problem_;
    std::string printed_;
    std::string pages_;
    unsigned stops_ = 0;
    bool needs_editing_ = false;
};

}  // namespace

TEST_CASE(
    "after random migrations the target equals the source, or a stop's command makes it so, and no secret shows") {
    const char* const given = std::getenv("ROWHOOK_TEST_SEEDS");
    const std::vector<std::string> range = split(given != nullptr ? given : "12", "-");
    std::map<std::string, unsigned> endings;
    for (auto seed = static_cast<unsigned>(range.size() > 1 ? std::stoul(range.front()) : 1);
         seed <= std::stoul(range.back()); ++seed) {
        Trial trial(seed);
        const std::string problem = trial.run();
        CHECK_MESSAGE(problem.empty(), "seed ", seed, ": ", problem);
        std::fflush(stdout);
        ++endings[problem.empty() ? trial.ending() : "failed"];
    }
    for (const auto& [ending, count] : endings) {
        if (given != nullptr) fmt::print("{}: {}\n", ending, count);
    }
}

TEST_CASE("the differential test catches a runtime that forgets what its tables were") {
    bool has_caught = false;
    for (unsigned seed = 1; seed <= 30 && !has_caught; ++seed)
        has_caught = harness::contains(Trial(seed, true).run(), " differs:");
    CHECK(has_caught);
}
