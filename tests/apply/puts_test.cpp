#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>
#include <vector>

#include "apply/put/append.hpp"
#include "apply/put/pending_puts.hpp"
#include "harness/sanitizers.hpp"
#include "project.hpp"

TEST_CASE("puts that have gone to disk are taken back and written as those in memory are") {
    const harness::Scratch folder;
    std::mt19937 dice(7);
    rh::PendingPuts puts;
    std::string expected[2];
    std::vector<std::pair<std::uint64_t, std::pair<std::size_t, std::size_t>>> marks;
    for (int step = 1; step <= 300; ++step) {
        marks.push_back({puts.mark(), {expected[0].size(), expected[1].size()}});
        const std::size_t file = dice() % 2;
        const std::string bytes = std::to_string(step) + std::string(dice() % 400'000, 'x');
        puts.add({folder.path(std::to_string(file)), bytes});
        expected[file] += bytes;
        if (step % 50 == 0) {
            marks.resize(1 + dice() % marks.size());
            puts.drop_after(marks.back().first);
            expected[0].resize(marks.back().second.first);
            expected[1].resize(marks.back().second.second);
        }
        if (step % 150 != 0) continue;
        puts.flush();
        puts.drop_after(0);
        marks.clear();
    }
    CHECK(expected[0].size() + expected[1].size() > 8'000'000);
    CHECK((folder.read("0") == expected[0] && folder.read("1") == expected[1]));
}

TEST_CASE_FIXTURE(ApplyProject, "the puts of one transaction do not fill the memory") {
    if (harness::is_sanitized) return;
    constexpr int megabytes = 120;
    set(table(after("pad put.txt")));
    std::string lines;
    for (int id = 1; id <= megabytes * 10; ++id) lines += harness::inserted("t", row(id, 100'000), 1);
    changes(lines + ins(0, "", 2));
    const auto daemon = start("daemon CONFIG");
    REQUIRE(comes_to("SELECT count(*) FROM t WHERE id > 0", std::to_string(megabytes * 10)));
    CHECK(std::filesystem::file_size(path("put.txt")) / 1'000'000 == megabytes);
    const std::string status = harness::read_file(fmt::format("/proc/{}/status", daemon->id()));
    CHECK(std::stol(status.substr(status.find("VmHWM:") + 6)) / 1024 < megabytes * 2 / 3);
}

TEST_CASE_FIXTURE(ApplyProject, "a put that finds no room leaves whole lines, and the next run goes on") {
    set(table(after("pad put.txt")), "burst: 2");
    std::string lines;
    for (int id = 1; id <= 4; ++id) lines += harness::inserted("t", row(id, 300'000));
    changes(lines);
    const Finished stopped =
        harness::run({"prlimit", "--fsize=1000000", harness::build_path("bin/rowhook"), "run", path("rowhook.yaml")});
    CHECK_STATUS(stopped, 12);
    CHECK_CONTAINS(stopped.err, "put cannot append to");
    CHECK(ids() == "1 2");
    CHECK(read("put.txt").size() == 2 * 300'001);
    CHECK_STATUS(run(), 0);
    CHECK(read("put.txt").size() == 4 * 300'001);
}

TEST_CASE("what a crash leaves of a put is removed before the next, and nothing else is") {
    const harness::Scratch folder;
    const std::string path = folder.write("put.txt", "old\n");
    if (setxattr(path.c_str(), "user.trial", "1", 1, 0) != 0) {
        MESSAGE("skipped: the temporary folder has no extended attributes");
        return;
    }
    const pid_t child = fork();
    if (child == 0) {
        const rlimit limit{10, 10};
        setrlimit(RLIMIT_FSIZE, &limit);
        prctl(PR_SET_DUMPABLE, 0);
        std::signal(SIGXFSZ, SIG_DFL);
        rh::append_whole(path, "a long line\n");
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    REQUIRE(folder.read("put.txt") == "old\na long");
    rh::append_whole(path, "a long line\n");
    CHECK(folder.read("put.txt") == "old\na long line\n");
    std::filesystem::resize_file(path, 6);
    rh::append_whole(path, "new\n");
    CHECK(folder.read("put.txt") == "old\na new\n");
}
